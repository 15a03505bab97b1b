//! The posterior of a changing subset of a likelihood's parameters.
//!
//! With A the precision of the k parameters that are in, it keeps a root R such that R A R' = I, along
//! with R times their rows of the curvature and R times their pull. Adding a parameter appends a row
//! (Gram-Schmidt), and removing one reflects its column into the last row and drops that (Householder).
//! Each takes k times the number of parameters, where a new factorisation takes k times its square.

use super::likelihood::{JITTER, Likelihood, Prior};
use roa_math::{Matrix, add_scaled, dot, vectorised};

#[derive(Clone)]
pub(super) struct Subset<'a> {
    likelihood: &'a Likelihood,
    /// The parameters that are in, in the order of the root's columns.
    parameters: Vec<usize>,
    rows: Vec<Row>,
    evidence: f64,
}

/// One row of R, and its products.
#[derive(Clone)]
struct Row {
    root: Vec<f64>,
    curvature: Vec<f64>,
    pull: f64,
}

impl Row {
    #[inline(always)]
    fn add_scaled(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.root, factor, &other.root);
        add_scaled(&mut self.curvature, factor, &other.curvature);
        self.pull += factor * other.pull;
    }
}

impl<'a> Subset<'a> {
    pub fn new(likelihood: &'a Likelihood, prior: &Prior) -> Option<Self> {
        let parameters: Vec<usize> = prior.iter().map(|&(parameter, _)| parameter).collect();
        let posterior = likelihood.posterior(prior)?;
        let root = posterior.precision.inverse_root().transpose();
        let curvature = &root * &likelihood.curvature.select_rows(&parameters);
        let pull: Vec<f64> = parameters.iter().map(|&at| likelihood.pull[at]).collect();
        let row = |at: usize| Row {
            root: root.row(at).to_vec(),
            curvature: curvature.row(at).to_vec(),
            pull: dot(root.row(at), &pull),
        };
        let rows = (0..prior.len()).map(row).collect();
        Some(Self { likelihood, parameters, rows, evidence: posterior.evidence })
    }

    /// The log of the marginal likelihood, over that of all parameters being zero.
    pub fn evidence(&self) -> f64 {
        self.evidence
    }

    /// What each of these priors, of parameters that are out, would add to the evidence.
    pub fn gains<'p>(&self, priors: impl Iterator<Item = &'p Prior>) -> Vec<f64> {
        let Likelihood { curvature, pull } = self.likelihood;
        let (explained, pulled) = self.moments(pull.len(), |row| &row.curvature);
        let own = |at: usize| (1.0 + JITTER) * curvature[(at, at)] - explained[at];
        let gain = |prior: &Prior| {
            if let [(at, variance)] = *prior {
                let precision = own(at).max(0.0) + variance.recip();
                return 0.5
                    * ((pull[at] - pulled[at]).powi(2) / precision - (precision * variance).ln());
            }
            let parameters: Vec<usize> = prior.iter().map(|&(at, _)| at).collect();
            let rest = Likelihood {
                curvature: &curvature.select(&parameters)
                    - &self.gram(&parameters, |row| &row.curvature),
                pull: parameters.iter().map(|&at| pull[at] - pulled[at]).collect(),
            };
            rest.evidence(
                &prior.iter().map(|&(_, variance)| variance).enumerate().collect::<Vec<_>>(),
            )
        };
        priors.map(gain).collect()
    }

    /// What each of these priors, of parameters that are in, adds to the evidence. That is what their
    /// posterior says against their being zero (Savage and Dickey).
    pub fn worths<'p>(&self, priors: impl Iterator<Item = &'p Prior>) -> Vec<f64> {
        let (variances, means) = self.moments(self.parameters.len(), |row| &row.root);
        let mut places = vec![0; self.likelihood.pull.len()];
        self.parameters.iter().enumerate().for_each(|(place, &at)| places[at] = place);
        let worth = |prior: &Prior| {
            if let [(at, variance)] = *prior {
                let (mean, narrowed) = (means[places[at]], variances[places[at]]);
                return 0.5 * (mean * mean / narrowed + (narrowed / variance).ln());
            }
            let own: Vec<usize> = prior.iter().map(|&(at, _)| places[at]).collect();
            let mean: Vec<f64> = own.iter().map(|&place| means[place]).collect();
            let before: f64 = prior.iter().map(|(_, variance)| variance.ln()).sum();
            self.gram(&own, |row| &row.root).cholesky().map_or(f64::INFINITY, |factors| {
                0.5 * (dot(&mean, &factors.solve(&mean)) + factors.log_determinant() - before)
            })
        };
        priors.map(worth).collect()
    }

    pub fn add(&mut self, prior: &Prior) {
        let Likelihood { curvature, pull } = self.likelihood;
        for &(at, variance) in prior {
            let mut root = vec![0.0; self.parameters.len()];
            root.push(1.0);
            let mut new = Row { root, curvature: curvature.row(at).to_vec(), pull: pull[at] };
            vectorised(
                #[inline(always)]
                || {
                    for row in &mut self.rows {
                        row.root.push(0.0);
                        new.add_scaled(-row.curvature[at], row);
                    }
                },
            );
            let precision =
                (new.curvature[at] + JITTER * curvature[(at, at)]).max(0.0) + variance.recip();
            let unit = precision.sqrt().recip();
            let entries = new.root.iter_mut().chain(&mut new.curvature).chain([&mut new.pull]);
            entries.for_each(|entry| *entry *= unit);
            self.evidence += 0.5 * (new.pull.powi(2) - (precision * variance).ln());
            self.parameters.push(at);
            self.rows.push(new);
        }
    }

    pub fn remove(&mut self, prior: &Prior) {
        for &(at, variance) in prior {
            let Some(place) = self.parameters.iter().position(|&other| other == at) else {
                continue;
            };
            let mut normal: Vec<f64> = self.rows.iter().map(|row| row.root[place]).collect();
            let (narrowed, last) = (dot(&normal, &normal), normal.len() - 1);
            normal[last] += narrowed.sqrt().copysign(normal[last]);
            let factor = -2.0 / dot(&normal, &normal);
            let (root, curvature) =
                (vec![0.0; normal.len()], vec![0.0; self.likelihood.pull.len()]);
            let mut along = Row { root, curvature, pull: 0.0 };
            vectorised(
                #[inline(always)]
                || {
                    for (row, part) in self.rows.iter().zip(&normal) {
                        along.add_scaled(*part, row);
                    }
                    for (row, part) in self.rows.iter_mut().zip(&normal) {
                        row.add_scaled(factor * part, &along);
                        row.root.swap_remove(place);
                    }
                },
            );
            self.evidence -= 0.5 * (self.rows[last].pull.powi(2) + (narrowed / variance).ln());
            self.parameters.swap_remove(place);
            self.rows.pop();
        }
    }

    /// For each of the `size` columns of one `part` of the rows, its square and its product with the pulls.
    fn moments(&self, size: usize, part: impl Fn(&Row) -> &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut squares, mut products) = (vec![0.0; size], vec![0.0; size]);
        vectorised(
            #[inline(always)]
            || {
                for row in &self.rows {
                    for ((square, product), entry) in
                        squares.iter_mut().zip(&mut products).zip(part(row))
                    {
                        *square += entry * entry;
                        *product += entry * row.pull;
                    }
                }
            },
        );
        (squares, products)
    }

    /// The products of some `columns` of one `part` of the rows with each other.
    fn gram(&self, columns: &[usize], part: impl Fn(&Row) -> &[f64]) -> Matrix {
        let table =
            Matrix::from_fn(columns.len(), self.rows.len(), |i, j| part(&self.rows[j])[columns[i]]);
        Matrix::from_fn(columns.len(), columns.len(), |i, j| dot(table.row(i), table.row(j)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_agree_with_new_factorisations() {
        let design = Matrix::from_fn(12, 7, |i, j| ((i * i + 3 * i * j + j) as f64).sin());
        let pull = (0..7).map(|at| f64::from(at).cos()).collect();
        let likelihood = Likelihood { curvature: design.transposed_times(&design), pull };
        let priors: [&Prior; 4] =
            [&[(0, 9.0)], &[(1, 4.0), (2, 0.25), (3, 0.25)], &[(4, 1.0)], &[(5, 2.0), (6, 3.0)]];
        let exact = |groups: &[usize]| {
            likelihood
                .evidence(&groups.iter().flat_map(|&at| priors[at]).copied().collect::<Vec<_>>())
        };
        let mut subset = Subset::new(&likelihood, &[priors[0], priors[1]].concat()).unwrap();
        subset.add(priors[3]);
        subset.remove(priors[1]);
        subset.remove(priors[0]);
        subset.add(priors[2]);
        let now = exact(&[2, 3]);
        let (gains, worths) =
            (subset.gains(priors[..2].iter().copied()), subset.worths(priors[2..].iter().copied()));
        let found = [subset.evidence(), gains[0], gains[1], worths[0], worths[1]];
        let expected = [
            now,
            exact(&[0, 2, 3]) - now,
            exact(&[1, 2, 3]) - now,
            now - exact(&[3]),
            now - exact(&[2]),
        ];
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9),
            "{found:?} {expected:?}"
        );
    }
}

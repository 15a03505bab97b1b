//! How wrong the learned field may be: a Laplace posterior over far more features than it uses.

use super::dictionary::Dictionary;
use super::likelihood::Likelihood;
use super::select::Choice;
use super::widen::widen;
use crate::expansion::{Expansion, tabulate};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use roa_expr::Function;
use roa_math::{Matrix, dot};

/// The directions of the posterior that are kept apart. They are its largest, and random mixes of the rest.
const DIRECTIONS: usize = 40;
/// How many of them are its largest.
const LEADING: usize = 28;
/// States in one product.
const CHUNK: usize = 256;

/// The error of a learned field, as independent directions of one standard deviation each.
///
/// Errors are relative to the rate at the equilibrium, whose position is a separate, and far smaller, uncertainty.
#[derive(Debug, Clone)]
pub struct Doubt {
    field: Expansion,
    /// The function from a state to the dictionary's columns.
    columns: Function,
    /// A row for each direction of each state, holding the weight of each column. The last direction
    /// leads from the field to the posterior's mean.
    directions: Matrix,
}

/// A Gaussian error of some of a dictionary's parameters.
pub(super) struct Errors {
    pub parameters: Vec<usize>,
    /// The mean of each.
    pub bias: Vec<f64>,
    /// The map from independent unit errors to theirs.
    pub root: Matrix,
}

impl Doubt {
    /// The posterior of the error of `field`, whose features are `choice` and whose parameters in `dictionary` are `weights`.
    /// `probes` are states where it matters.
    pub(super) fn new(
        field: &Expansion,
        dictionary: &Dictionary,
        likelihood: &Likelihood,
        choice: &Choice,
        weights: &[f64],
        probes: &[f64],
    ) -> Option<Self> {
        let prior = widen(dictionary, likelihood, choice, probes)?;
        let posterior = likelihood.posterior(&prior)?;
        // The constant only moves the equilibrium.
        let kept: Vec<usize> =
            (0..prior.len()).filter(|&place| !dictionary.is_constant(prior[place].0)).collect();
        let root = posterior.precision.inverse_root();
        let errors = Errors {
            parameters: kept.iter().map(|&place| prior[place].0).collect(),
            bias: kept.iter().map(|&at| posterior.mean[at] - weights[prior[at].0]).collect(),
            root: Matrix::from_fn(kept.len(), prior.len(), |i, j| root[(kept[i], j)]),
        };
        Some(Self::of(field, dictionary, &errors, probes))
    }

    /// That of a field whose parameters in `dictionary` have these errors.
    pub(super) fn of(
        field: &Expansion,
        dictionary: &Dictionary,
        Errors { parameters, bias, root }: &Errors,
        probes: &[f64],
    ) -> Self {
        let (dimension, width) = (dictionary.frame.dimension(), dictionary.columns());
        let columns = dictionary.function();
        let design = tabulate(&columns, probes);
        let gram = design.transposed_times(&design);
        let rate = |place: usize| parameters[place] / width;
        let column = |place: usize| dictionary.outputs()[parameters[place]];
        let metric = Matrix::from_fn(parameters.len(), parameters.len(), |i, j| {
            if rate(i) == rate(j) { gram[(column(i), column(j))] } else { 0.0 }
        });
        let mixes = root * &condense(&root.transposed_times(&(&metric * root)));

        let mut directions = Matrix::zeros(dimension * (DIRECTIONS + 1), columns.outputs());
        for (place, &bias) in bias.iter().enumerate() {
            let (state, size) = dictionary.rates[rate(place)];
            let spread = mixes.row(place).iter().copied().enumerate();
            for (direction, weight) in spread.chain([(DIRECTIONS, bias)]) {
                directions[(state * (DIRECTIONS + 1) + direction, column(place))] = size * weight;
            }
        }
        Self { field: field.clone(), columns, directions }
    }

    /// The mean square error of the sum, over a batch of states, of each one's rate times its `weights`.
    /// The random part is inflated by `deviations`.
    pub fn spread_of_sum(&self, states: &[f64], weights: &[f64], deviations: f64) -> f64 {
        let dimension = self.columns.inputs();
        let weights = Matrix::new(states.len() / dimension, dimension, weights.to_vec());
        let sums = weights.transposed_times(&tabulate(&self.columns, states));
        let error = |direction: usize| {
            let of_state =
                |i: usize| dot(sums.row(i), self.directions.row(i * (DIRECTIONS + 1) + direction));
            (0..dimension).map(of_state).sum()
        };
        let errors: Vec<f64> = (0..=DIRECTIONS).map(error).collect();
        inflated_product(&errors, &errors, deviations)
    }

    /// For each of a batch of states a row, which holds each rate's error in each direction.
    pub fn errors(&self, states: &[f64]) -> Matrix {
        tabulate(&self.columns, states).times_transposed(&self.directions)
    }

    /// For each of a batch of states, the mean of each rate's error.
    pub(super) fn biases(&self, states: &[f64]) -> Vec<f64> {
        self.errors(states).entries()[DIRECTIONS..]
            .iter()
            .step_by(DIRECTIONS + 1)
            .copied()
            .collect()
    }

    /// For each of a batch of states, the mean square error of the rate, row by row, with the random
    /// part inflated by `deviations`.
    pub fn spreads(&self, states: &[f64], deviations: f64) -> Vec<f64> {
        let mut spreads = Vec::with_capacity(states.len() * self.columns.inputs());
        for chunk in states.chunks(CHUNK * self.columns.inputs()) {
            let errors = self.errors(chunk);
            for row in (0..errors.rows()).map(|state| errors.row(state)) {
                for a in row.chunks_exact(DIRECTIONS + 1) {
                    let product = |b: &[f64]| inflated_product(a, b, deviations);
                    spreads.extend(row.chunks_exact(DIRECTIONS + 1).map(product));
                }
            }
        }
        spreads
    }

    /// Two fields that the data allow, at `inflation` times the posterior's width on opposite sides of its mean.
    pub fn draw_pair(&self, inflation: f64, rng: &mut impl Rng) -> [Function; 2] {
        let amounts: Vec<f64> =
            (0..DIRECTIONS).map(|_| inflation * rng.sample::<f64, _>(StandardNormal)).collect();
        [1.0, -1.0].map(|side| {
            self.field.frame.function(|graph, coordinates| {
                let columns = graph.call(&self.columns, &graph.inputs());
                let moved = |(state, rate)| {
                    let mut weights =
                        self.directions.row(state * (DIRECTIONS + 1) + DIRECTIONS).to_vec();
                    for (direction, amount) in amounts.iter().enumerate() {
                        roa_math::add_scaled(
                            &mut weights,
                            side * amount,
                            self.directions.row(state * (DIRECTIONS + 1) + direction),
                        );
                    }
                    graph.dot(0.0, &weights, &columns) + rate
                };
                self.field.rates(graph, coordinates).into_iter().enumerate().map(moved).collect()
            })
        })
    }
}

/// The mean product of two errors, given each in every direction.
#[inline]
fn inflated_product(a: &[f64], b: &[f64], deviations: f64) -> f64 {
    deviations * (deviations * dot(&a[..DIRECTIONS], b) + a[DIRECTIONS] * b[DIRECTIONS])
}

/// A thin matrix M with M M' equal to the identity on average, and exactly so along the leading eigenvectors of `form`.
fn condense(form: &Matrix) -> Matrix {
    let size = form.rows();
    if size <= DIRECTIONS {
        return Matrix::identity(size);
    }
    let mut rng = StdRng::seed_from_u64(0);
    let mut random = |columns: usize| {
        Matrix::new(
            size,
            columns,
            (0..size * columns).map(|_| rng.sample(StandardNormal)).collect(),
        )
    };
    let mut leading = random(LEADING);
    for _ in 0..3 {
        leading = orthonormal_columns(&(form * &leading));
    }
    let mixes = random(DIRECTIONS - LEADING).scaled(((DIRECTIONS - LEADING) as f64).sqrt().recip());
    let rest = &mixes - &(&leading * &leading.transposed_times(&mixes));
    Matrix::from_fn(size, DIRECTIONS, |i, j| {
        if j < LEADING { leading[(i, j)] } else { rest[(i, j - LEADING)] }
    })
}

/// Gram-Schmidt, done twice over for columns that are nearly dependent.
fn orthonormal_columns(matrix: &Matrix) -> Matrix {
    let mut rows = matrix.transpose();
    for row in 0..rows.rows() {
        let mut vector = rows.row(row).to_vec();
        for earlier in (0..row).chain(0..row) {
            let along = dot(&vector, rows.row(earlier));
            roa_math::add_scaled(&mut vector, -along, rows.row(earlier));
        }
        let length = dot(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
        rows.row_mut(row).iter_mut().zip(vector).for_each(|(entry, part)| *entry = part / length);
    }
    rows.transpose()
}

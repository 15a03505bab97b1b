//! A Gaussian likelihood of the parameters, and what it makes of any Gaussian prior.

use roa_math::{Cholesky, Matrix, add_scaled, dot};

/// A share of the diagonal that is added to it, so that nearly dependent features still factorise.
pub(super) const JITTER: f64 = 1e-12;

/// Parameters with their prior variances. Those that are left out are zero.
pub(super) type Prior = [(usize, f64)];

/// log L(w) = pull . w - w' curvature w / 2, up to a constant.
#[derive(Debug, Clone)]
pub(super) struct Likelihood {
    pub curvature: Matrix,
    pub pull: Vec<f64>,
}

/// The posterior of the parameters of a prior, in its order.
pub(super) struct Posterior {
    pub mean: Vec<f64>,
    /// The factors of the inverse covariance.
    pub precision: Cholesky,
    /// The log of the marginal likelihood, over that of all parameters being zero.
    pub evidence: f64,
}

impl Likelihood {
    /// The same with every observation counting for 1 / `overdispersion` of itself.
    pub fn tempered(&self, overdispersion: f64) -> Self {
        Self {
            curvature: self.curvature.scaled(overdispersion.recip()),
            pull: self.pull.iter().map(|pull| pull / overdispersion).collect(),
        }
    }

    /// That of several sets of observations together, each counted as many times as its weight says.
    pub fn sum<'a>(size: usize, parts: impl IntoIterator<Item = (f64, &'a Self)>) -> Self {
        let mut sum = Self { curvature: Matrix::zeros(size, size), pull: vec![0.0; size] };
        for (weight, part) in parts {
            add_scaled(sum.curvature.entries_mut(), weight, part.curvature.entries());
            add_scaled(&mut sum.pull, weight, &part.pull);
        }
        sum
    }

    /// The posterior mean and standard error of every parameter.
    pub fn estimate(&self, prior: &Prior) -> Option<(Vec<f64>, Vec<f64>)> {
        let posterior = self.posterior(prior)?;
        let covariance = posterior.precision.inverse();
        let (mut weights, mut errors) = (vec![0.0; self.pull.len()], vec![0.0; self.pull.len()]);
        for (place, &(parameter, _)) in prior.iter().enumerate() {
            weights[parameter] = posterior.mean[place];
            errors[parameter] = covariance[(place, place)].sqrt();
        }
        Some((weights, errors))
    }

    pub fn posterior(&self, prior: &Prior) -> Option<Posterior> {
        let indices: Vec<usize> = prior.iter().map(|(parameter, _)| *parameter).collect();
        let mut precision = self.curvature.select(&indices);
        for (place, (_, variance)) in prior.iter().enumerate() {
            precision[(place, place)] =
                (1.0 + JITTER) * precision[(place, place)].max(0.0) + variance.recip();
        }
        let pull: Vec<f64> = indices.iter().map(|&parameter| self.pull[parameter]).collect();
        let precision = precision.cholesky()?;
        let mean = precision.solve(&pull);
        let occam = precision.log_determinant()
            + prior.iter().map(|(_, variance)| variance.ln()).sum::<f64>();
        Some(Posterior { evidence: 0.5 * (dot(&mean, &pull) - occam), mean, precision })
    }

    pub fn evidence(&self, prior: &Prior) -> f64 {
        if let [(parameter, variance)] = *prior {
            let precision = self.curvature[(parameter, parameter)].max(0.0) + variance.recip();
            return 0.5 * (self.pull[parameter].powi(2) / precision - (precision * variance).ln());
        }
        self.posterior(prior).map_or(f64::NEG_INFINITY, |posterior| posterior.evidence)
    }

    /// The likelihood of the parameters `kept`, renumbered in that order, once those of `prior` are
    /// integrated out; and the evidence of that prior.
    pub fn given(&self, prior: &Prior, kept: &[usize]) -> Option<(Self, f64)> {
        let (curvature, pull) =
            (self.curvature.select(kept), kept.iter().map(|&parameter| self.pull[parameter]));
        if prior.is_empty() {
            return Some((Self { curvature, pull: pull.collect() }, 0.0));
        }
        let posterior = self.posterior(prior)?;
        let cross =
            Matrix::from_fn(kept.len(), prior.len(), |i, j| self.curvature[(kept[i], prior[j].0)]);
        let pull = pull
            .zip(cross.apply(&posterior.mean))
            .map(|(pull, explained)| pull - explained)
            .collect();
        let whitened = posterior.precision.whiten(cross);
        let curvature = &curvature - &whitened.times_transposed(&whitened);
        Some((Self { curvature, pull }, posterior.evidence))
    }
}

//! Equilibria, and the linear systems that hold near them.

use crate::{Domain, Field};
use roa_math::{Matrix, dot, median};

/// Central differences are most accurate near the cube root of the rounding error.
const DIFFERENCE_STEP: f64 = 4e-6;
/// Enough for Newton's linear convergence on a fifth-order root to reach rounding.
const NEWTON_STEPS: usize = 200;
/// The share of the largest eigenvalue to which the others are known: from differences, and from
/// an exact Jacobian.
const RESOLUTION: [f64; 2] = [1e-9, 1e-13];

/// The Jacobian of `field` at `state`, by central differences with steps in proportion to `scales`.
pub fn jacobian(field: &dyn Field, state: &[f64], scales: &[f64]) -> Matrix {
    let dimension = state.len();
    let mut probes = state.repeat(2 * dimension);
    for (j, pair) in probes.chunks_exact_mut(2 * dimension).enumerate() {
        pair[j] += DIFFERENCE_STEP * scales[j];
        pair[dimension + j] -= DIFFERENCE_STEP * scales[j];
    }
    let rates = field.rates(&probes);
    let change = |of: &[f64], i: usize, j: usize| {
        of[2 * j * dimension + i] - of[(2 * j + 1) * dimension + i]
    };
    Matrix::from_fn(dimension, dimension, |i, j| change(&rates, i, j) / change(&probes, j, j))
}

/// The zero of `field` in `domain` that damped Newton steps reach from `guess`.
pub fn find_equilibrium(field: &dyn Field, domain: &Domain, guess: &[f64]) -> Option<Vec<f64>> {
    let scales = domain.scales();
    let typical = typical_rates(field, domain);
    let residual = |state: &[f64]| -> Vec<f64> {
        field.rates(state).iter().zip(&typical).map(|(rate, typical)| rate / typical).collect()
    };
    let mut state = guess.to_vec();
    let mut error = residual(&state);
    for _ in 0..NEWTON_STEPS {
        let slope = jacobian(field, &state, &scales);
        let slope = Matrix::from_fn(state.len(), state.len(), |i, j| {
            slope[(i, j)] * scales[j] / typical[i]
        });
        let better = descent_steps(&slope, &error).find_map(|step| {
            let trial: Vec<f64> =
                (0..state.len()).map(|i| state[i] - step[i] * scales[i]).collect();
            let trial_error = residual(&trial);
            (domain.contains(&trial) && dot(&trial_error, &trial_error) < dot(&error, &error))
                .then_some((trial, trial_error))
        });
        let Some(better) = better else { break };
        (state, error) = better;
    }
    domain.wrap(&mut state);
    (dot(&error, &error).sqrt() < 1e-9 && domain.contains(&state)).then_some(state)
}

/// The Newton step, then ever more damped ones. None is so long as to jump to a far equilibrium.
fn descent_steps<'a>(slope: &'a Matrix, error: &'a [f64]) -> impl Iterator<Item = Vec<f64>> + 'a {
    const LONGEST_STEP: f64 = 0.1;
    let column = Matrix::new(error.len(), 1, error.to_vec());
    let newton = slope.solve(&column);
    let (normal, gradient) = (slope.transposed_times(slope), slope.transposed_times(&column));
    let damped = (-12..6).filter_map(move |power| {
        (&normal + &Matrix::identity(error.len()).scaled(10f64.powi(power))).solve(&gradient)
    });
    newton.into_iter().chain(damped).map(|step| {
        let length = dot(step.entries(), step.entries()).sqrt();
        step.scaled((LONGEST_STEP / length).min(1.0)).entries().to_vec()
    })
}

/// The median size of each rate over the domain, which makes residuals free of units.
fn typical_rates(field: &dyn Field, domain: &Domain) -> Vec<f64> {
    let rates = field.rates(&domain.quasi_random(64, 0));
    let typical = |state: usize| {
        let component = rates[state..].iter().step_by(domain.dimension());
        median(component.map(|rate| rate.abs()).filter(|size| size.is_normal())).unwrap_or(1.0)
    };
    (0..domain.dimension()).map(typical).collect()
}

/// The linear system x' = A (x - x*) at an equilibrium.
#[derive(Debug, Clone)]
pub struct Linearisation {
    /// The equilibrium x*.
    pub equilibrium: Vec<f64>,
    /// The Jacobian A.
    pub jacobian: Matrix,
    /// A's eigenvalues as (real, imaginary) pairs, largest real part first.
    pub eigenvalues: Vec<(f64, f64)>,
    scales: Vec<f64>,
    resolution: f64,
}

impl Linearisation {
    /// Linearises `field` by differences, unless its Jacobian is not finite.
    pub fn new(field: &dyn Field, domain: &Domain, equilibrium: &[f64]) -> Option<Self> {
        let jacobian = jacobian(field, equilibrium, &domain.scales());
        Some(Self {
            resolution: RESOLUTION[0],
            ..Self::from_jacobian(domain, equilibrium, jacobian)?
        })
    }

    /// Takes a known Jacobian, unless it is not finite.
    pub fn from_jacobian(domain: &Domain, equilibrium: &[f64], jacobian: Matrix) -> Option<Self> {
        let scales = domain.scales();
        let eigenvalues = rescale(&jacobian, &scales).eigenvalues()?;
        Some(Self {
            equilibrium: equilibrium.to_vec(),
            jacobian,
            eigenvalues,
            scales,
            resolution: RESOLUTION[1],
        })
    }

    /// A (x - x*) at one state.
    pub fn rate(&self, state: &[f64]) -> Vec<f64> {
        let offset: Vec<f64> = state.iter().zip(&self.equilibrium).map(|(x, at)| x - at).collect();
        self.jacobian.apply(&offset)
    }

    /// The slowest rate of decay, which is negative if a mode grows.
    pub fn decay_rate(&self) -> f64 {
        -self.eigenvalues[0].0
    }

    /// The largest modulus of an eigenvalue.
    pub fn fastest_rate(&self) -> f64 {
        self.eigenvalues.iter().map(|&(re, im)| re.hypot(im)).fold(0.0, f64::max)
    }

    /// The smallest damping ratio of a mode: 1 without oscillation, 0 for a centre.
    pub fn damping_ratio(&self) -> f64 {
        self.eigenvalues.iter().map(|&(re, im)| -re / re.hypot(im)).fold(1.0, f64::min)
    }

    /// Whether every mode decays by more than the eigenvalues' rounding could explain.
    pub fn is_stable(&self) -> bool {
        let rounding = self.resolution * self.fastest_rate();
        self.eigenvalues.iter().all(|&(re, im)| -re > rounding.max(RESOLUTION[0] * im.abs()))
    }

    /// The P of the Lyapunov equation A'P + PA = -Q, if the equilibrium is stable.
    pub fn lyapunov_matrix(&self, cost: &Matrix) -> Option<Matrix> {
        let (size, scales) = (self.scales.len(), &self.scales);
        let cost = Matrix::from_fn(size, size, |i, j| cost[(i, j)] * scales[i] * scales[j]);
        let scaled =
            self.is_stable().then(|| rescale(&self.jacobian, scales).solve_lyapunov(&cost))??;
        Some(Matrix::from_fn(size, size, |i, j| scaled[(i, j)] / (scales[i] * scales[j])))
    }

    /// [`Self::lyapunov_matrix`] for the cost that weighs each range alike, so that it follows any
    /// change of units or of time scale.
    pub fn natural_matrix(&self) -> Option<Matrix> {
        let weights: Vec<f64> =
            self.scales.iter().map(|scale| self.decay_rate() / (scale * scale)).collect();
        self.lyapunov_matrix(&Matrix::diagonal(&weights))
    }
}

/// The Jacobian with each state in units of its scale, where it is as well conditioned as it can be.
fn rescale(jacobian: &Matrix, scales: &[f64]) -> Matrix {
    Matrix::from_fn(scales.len(), scales.len(), |i, j| jacobian[(i, j)] * scales[j] / scales[i])
}

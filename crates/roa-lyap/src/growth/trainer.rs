//! The families of V that can be trained, behind one interface.

use super::basis::{Basis, term_count};
use super::fit::Fit;
use super::loss::Loss;
use super::points::Points;
use super::survey::Survey;
use super::system::System;
use crate::neural::{Schedule, TrainingSet};
use crate::{Lyapunov, Neural};
use rand::Rng;
use rand::rngs::StdRng;
use roa_math::Matrix;
use roa_nn::{Optimiser, UNOBSERVED};
use roa_sim::condition::Role;
use roa_sim::{Domain, Ellipsoid};
use roa_verify::Walled;

/// The rounds over which the loss goes from lenient to strict.
pub(super) const RAMP: usize = 3;

/// A V that is being shaped so that {V <= 1} is a large region.
pub(super) trait Trainer {
    /// One more round on `points`. Rounds count from 0.
    fn train(&mut self, points: &mut Points, round: usize);

    fn lyapunov(&self) -> Lyapunov;
}

/// A polynomial of one degree.
#[derive(Clone)]
pub(super) struct PolynomialTrainer {
    fit: Fit,
    domain: Domain,
    centre: Vec<f64>,
}

impl PolynomialTrainer {
    /// The polynomial of degree 2 whose unit level set is the survey's target.
    pub fn quadratic(system: &System, survey: &Survey, rng: &mut StdRng) -> Option<Self> {
        let (window, target) = (&survey.window, &survey.target);
        let states = target.uniform(8 * term_count(window.dimension(), 2) as usize, rng);
        let value = |state| target.value(window, state) / target.level();
        let values: Vec<f64> = states.chunks_exact(window.dimension()).map(value).collect();
        let fit = Fit::through(Basis::new(window, target.centre(), 2), &states, &values)?;
        Some(Self { fit, domain: system.domain.clone(), centre: target.centre().to_vec() })
    }

    /// The same V, with room for terms up to `degree`.
    pub fn raised_to(&self, degree: usize) -> Self {
        let basis = Basis::new(&self.fit.basis.window, &self.centre, degree);
        Self { fit: Fit::new(basis, self.fit.weights.clone()), ..self.clone() }
    }

    /// The slack at the level. A proof's boxes multiply with each state, so more states need more of it.
    fn margin(&self) -> f64 {
        match self.centre.len() {
            1 | 2 => 0.002,
            3 => 0.01,
            _ => 0.03,
        }
    }
}

impl Trainer for PolynomialTrainer {
    fn train(&mut self, points: &mut Points, round: usize) {
        let first =
            Loss { band: 0.5, margin: self.margin().max(0.02), strictness: 30.0, convex: false };
        if round == 0 {
            points.boosts.fill(1.0);
            self.fit.improve(points, &Loss { strictness: 10.0, convex: true, ..first }, 10);
        }
        let ramp =
            |from: f64, to: f64| from * (to / from).powf(round.min(RAMP) as f64 / RAMP as f64);
        let loss = Loss {
            band: ramp(first.band, 0.15),
            margin: ramp(first.margin, self.margin()),
            strictness: ramp(first.strictness, 1e5),
            convex: false,
        };
        self.fit.improve(points, &loss, 8);
    }

    fn lyapunov(&self) -> Lyapunov {
        let Fit { basis, weights, .. } = &self.fit;
        let series = basis.series(weights);
        // A plain quadratic can be proved without boxes, which is the only way with many states.
        if basis.degree == 2 && !series.periodic.contains(&true) {
            let size = self.centre.len();
            let hessian = Matrix::new(
                size,
                size,
                series.function().jacobian().jacobian().values(&self.centre),
            );
            if let Some(shape) =
                Ellipsoid::new(&self.centre, hessian.symmetrised().scaled(0.5), 1.0)
            {
                return Lyapunov::quadratic(&shape);
            }
        }
        Lyapunov::Polynomial(Walled::new(series, &basis.window, &self.domain))
    }
}

/// A network that multiplies the quadratic. It first follows the cost-to-go, and then the conditions.
pub(super) struct NeuralTrainer {
    neural: Neural,
    /// Its fall of log V for each distance travelled.
    margin: f64,
    /// The cost-to-go inside the target, for each unit of the quadratic.
    remaining_cost: f64,
    target: Ellipsoid,
    window: Domain,
    seed: u64,
}

impl NeuralTrainer {
    pub fn new(system: &System, survey: &Survey, rng: &mut StdRng) -> Option<Self> {
        let target = &survey.target;
        let unit =
            Ellipsoid::new(target.centre(), target.matrix().scaled(target.level().recip()), 1.0)?;
        let width = if system.dimension() <= 3 { 24 } else { 48 };
        Some(Self {
            neural: Neural::from_quadratic(system.domain, &unit, &[width, width], rng).ok()?,
            margin: 0.05 * system.damping,
            remaining_cost: 0.01 * system.horizon,
            target: target.clone(),
            window: survey.window.clone(),
            seed: rng.next_u64(),
        })
    }
}

impl Trainer for NeuralTrainer {
    fn train(&mut self, points: &mut Points, round: usize) {
        let (samples, dimension) = (&points.samples, self.window.dimension());
        let (mut fit_states, mut costs, mut flow_states, mut rates, mut outside) =
            (vec![], vec![], vec![], vec![], vec![]);
        let slopes = self.neural.function().with_gradient().values(&samples.states);
        let mut rate = vec![0.0; dimension];
        for (index, slope) in slopes.chunks_exact(dimension + 1).enumerate() {
            let state = samples.state(index);
            match samples.roles[index] {
                Role::Arrived => {}
                Role::Outside => outside.extend_from_slice(state),
                Role::Moving { .. } => {
                    samples.worst_rate(index, &slope[1..], &mut rate);
                    flow_states.extend_from_slice(state);
                    rates.extend_from_slice(&rate);
                    if points.shares[index] > 0.0 {
                        fit_states.extend_from_slice(state);
                        let inside =
                            self.target.value(&self.window, state).min(self.target.level());
                        costs.push(points.costs[index] + self.remaining_cost * inside);
                    }
                }
            }
        }
        // Zubov's transform, which takes the cost's pole at the boundary to the level.
        let typical = costs.iter().sum::<f64>() / costs.len() as f64;
        let targets: Vec<f64> = costs.iter().map(|cost| (0.5 * cost / typical).tanh()).collect();
        let training_set = TrainingSet {
            fit_states: &fit_states,
            targets: &targets,
            flow_states: &flow_states,
            rates: &rates,
            outside: &outside,
        };
        let schedule = Schedule {
            fit_weight: 0.3 * 0.25f64.powi(round.min(RAMP + 1) as i32),
            margin: self.margin,
            optimisers: vec![Optimiser::annealed(1500, if round == 0 { 0.02 } else { 0.005 })],
            seed: self.seed.wrapping_add(round as u64),
            ..Schedule::default()
        };
        self.neural.learn(&training_set, &schedule, UNOBSERVED);
    }

    fn lyapunov(&self) -> Lyapunov {
        Lyapunov::Neural(self.neural.clone())
    }
}

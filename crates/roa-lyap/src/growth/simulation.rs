//! The checker for fields that cannot be proved: runs from the region must return.

use super::survey::Survey;
use super::system::{System, evaluate};
use super::{Checked, Checker, Edge, sampled_level};
use crate::Lyapunov;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_expr::Function;
use roa_sim::{Ellipsoid, Rollouts};
use std::sync::OnceLock;

/// Runs in one test of a level. Half start near its rim, where failures would be.
const RUNS: usize = 20_000;
/// The rim begins at this share of the level.
const RIM: f64 = 0.8;
/// The most batches of probes drawn to find their starts.
const MAX_BATCHES: usize = 60;
/// Samples miss the lowest failure by a little, so the level keeps this share of itself clear of them.
const CLEARANCE: f64 = 0.003;
/// Runs return when the quadratic has fallen to this share of the largest level that sampling accepts.
const ARRIVAL: f64 = 0.01;
/// The most levels tested. A V that fails so often is not worth more runs.
const MAX_TESTS: usize = 6;
/// The next level is this share of the lowest V that failed, since lower failures lie between the samples.
const RETREAT: f64 = 0.95;
/// The most failures reported of one test: enough to train on.
const MAX_REPORTED: usize = 500;
/// The search of the edge places its failures well, so the level keeps this share of the lowest.
const EDGE_RETREAT: f64 = 0.98;
/// The most searches for one test. Each that finds a failure moves the level to the lowest on its ray.
const MAX_SEARCHES: usize = 40;

/// Names a batch of states in a level set of V that deserve a look, such as a verifier's counterexamples.
pub type Suspects<'a> = &'a dyn Fn(&Lyapunov, f64) -> Vec<f64>;

/// Accepts a level once V falls at the weakest places of its edge, and thousands of runs from its set
/// have all returned. That is evidence, not proof.
pub struct Simulation<'a> {
    system: &'a System<'a>,
    seed: u64,
    suspects: Suspects<'a>,
    // These hold for every V. The survey is not growth's, so that the two do not share a blind spot.
    local: OnceLock<Ellipsoid>,
    survey: OnceLock<Survey>,
}

impl<'a> Simulation<'a> {
    /// The checker for `system`.
    pub fn new(system: &'a System<'a>, seed: u64) -> Self {
        let suspects = &|_: &Lyapunov, _| Vec::new();
        Self { system, seed, suspects, local: OnceLock::new(), survey: OnceLock::new() }
    }

    /// The same, which also checks the conditions at the states that `suspects` names.
    pub fn suspecting(self, suspects: Suspects<'a>) -> Self {
        Self { suspects, ..self }
    }

    /// Lowers `level` until the conditions hold at the weakest places found, and returns those.
    fn search(
        &self,
        lyapunov: &Lyapunov,
        level: &mut f64,
        found: &mut Vec<f64>,
    ) -> Option<Vec<f64>> {
        let (edge, value) = (Edge::new(self.system, lyapunov, self.seed), lyapunov.function());
        for _ in 0..MAX_SEARCHES {
            let weakest = edge.weakest(*level);
            let mut failures = edge.failures(*level, &weakest);
            if failures.is_empty() {
                failures = edge.failures(*level, &(self.suspects)(lyapunov, *level));
            }
            if failures.is_empty() {
                return Some(weakest);
            }
            self.retreat(&value, level, EDGE_RETREAT, failures, found);
        }
        None
    }

    /// Moves `level` to a `share` of the lowest V among a batch of `failures`, and reports some of them.
    fn retreat(
        &self,
        value: &Function,
        level: &mut f64,
        share: f64,
        failures: Vec<f64>,
        found: &mut Vec<f64>,
    ) {
        *level = share * evaluate(value, &failures).into_iter().fold(*level, f64::min);
        found.extend(failures.into_iter().take(MAX_REPORTED * self.system.dimension()));
    }

    /// The largest level set of the local quadratic that sampling accepts.
    fn local(&self) -> &Ellipsoid {
        let quadratic = &self.system.local;
        let level = || sampled_level(self.system, &Lyapunov::quadratic(quadratic), self.seed);
        self.local.get_or_init(|| quadratic.with_level(level()))
    }

    /// Where to look for the set. With many states, only probes drawn from an ellipsoid itself fall in it.
    fn survey(&self, lyapunov: &Lyapunov, level: f64) -> Survey {
        if let Some(shape) = lyapunov.ellipsoid() {
            return Survey::of_quadratic(self.system.domain, shape.with_level(level));
        }
        let rng = &mut StdRng::seed_from_u64(!self.seed);
        self.survey.get_or_init(|| Survey::new(self.system, self.local().clone(), rng)).clone()
    }

    /// A batch of states at which `value` is at most `level`.
    fn starts(&self, survey: &Survey, value: &Function, level: f64, rng: &mut StdRng) -> Vec<f64> {
        let (domain, dimension) = (self.system.domain, self.system.dimension());
        let (mut starts, wanted) = (Vec::new(), RUNS * dimension);
        for _ in 0..MAX_BATCHES {
            let probes = survey.fill(RUNS, rng).0;
            let lowest = if starts.len() < wanted / 2 { 0.0 } else { RIM * level };
            for (state, value) in probes.chunks_exact(dimension).zip(evaluate(value, &probes)) {
                if (lowest..=level).contains(&value) && starts.len() < wanted {
                    starts.extend_from_slice(state);
                }
            }
            if starts.len() == wanted {
                break;
            }
        }
        // The claim is for all of the ranges, and a network may dip again where it was never trained.
        let probes = domain.quasi_random(RUNS, self.seed);
        for (state, value) in probes.chunks_exact(dimension).zip(evaluate(value, &probes)) {
            if value <= level && !survey.window.contains(state) {
                starts.extend_from_slice(state);
            }
        }
        starts
    }

    /// Those of a batch of starts that do not return.
    fn failures(&self, starts: &[f64]) -> Vec<f64> {
        let System { field, domain, local, horizon, .. } = self.system;
        let arrival = local.with_level((ARRIVAL * self.local().level()).max(local.level()));
        let returned = Rollouts::new(domain, &arrival, *horizon).returned(*field, starts);
        let runs = starts.chunks_exact(domain.dimension()).zip(returned);
        runs.filter(|(_, returned)| !returned).flat_map(|(start, _)| start).copied().collect()
    }
}

impl Checker for Simulation<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let rng = &mut StdRng::seed_from_u64(!self.seed);
        let value = lyapunov.function();
        let mut checked = Checked::default();
        let mut level = ceiling * (1.0 - CLEARANCE);
        for _ in 0..MAX_TESTS {
            let found = &mut checked.counterexamples;
            let Some(weakest) = self.search(lyapunov, &mut level, found) else { break };
            let survey = self.survey(lyapunov, level);
            let starts = self.starts(&survey, &value, level, rng);
            let failures = self.failures(&[&starts[..], &weakest].concat());
            if failures.is_empty() {
                checked.level = (!starts.is_empty()).then_some(level);
                break;
            }
            self.retreat(&value, &mut level, RETREAT, failures, found);
        }
        checked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Neural;
    use crate::neural::{Structure, embed};
    use roa_nn::Network;
    use roa_sim::{Domain, Linearisation, field};

    #[test]
    fn an_island_far_from_the_true_region_is_not_accepted() {
        let cubic = field(1, |x, rate| rate[0] = x[0].powi(3) - x[0]);
        let domain = Domain::from_ranges(&[[-4.0, 4.0]]).unwrap();
        let linear = Linearisation::new(&cubic, &domain, &[0.0]).unwrap();
        let system = System::new(&cubic, &domain, &linear).unwrap();
        // V is 0.09 at x = 3, and 4 at the nearer edge of the true region.
        let dips = Structure::custom(|v| v.distance * ((v.offset[0] - 3.0).square() + 0.01));
        let network = Network::new(&[1, 1], &mut StdRng::seed_from_u64(0)).unwrap();
        let neural = Neural::new(embed(&domain, &[0.0], &[1.0]).unwrap(), dips, 0.0, network);
        let checked = Simulation::new(&system, 0).check(&Lyapunov::Neural(neural.unwrap()), 1.0);
        assert!((0.05..0.089).contains(&checked.level.unwrap()), "{:?}", checked.level);
    }
}

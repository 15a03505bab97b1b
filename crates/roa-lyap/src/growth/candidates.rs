//! Trains candidates for one system, and measures them by sampling.

use super::basis::term_count;
use super::counterexamples::find_counterexamples;
use super::points::Points;
use super::survey::Survey;
use super::trainer::{NeuralTrainer, PolynomialTrainer, RAMP, Trainer};
use super::{Candidate, Checked, Checker, ENOUGH, Family, Growth, System};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// The highest level to ask of a polynomial, which leaves room for rounding below the walls.
const CEILING: f64 = roa_verify::WALL_LEVEL * (1.0 - 1e-6);
/// The degrees tried, in order.
const DEGREES: [usize; 7] = [2, 4, 6, 8, 12, 16, 20];
/// A candidate is done when a search leaves it this level, of the 1 that it is trained for.
const SETTLED: f64 = 0.998;
/// The most rounds for one candidate.
const MAX_ROUNDS: usize = 16;
/// Unless it was asked for alone, a network is tried only when polynomials cover less than this.
const NEURAL_BELOW: f64 = 0.5;
/// A gain below this share of what is still missed is not worth more training.
const SMALL_GAIN: f64 = 0.1;
/// The states in an even sample, for 1, 2, 3 and more states.
const COUNTS: [f64; 4] = [2000.0, 12_000.0, 30_000.0, 60_000.0];
/// The most entries in the training states' spreads, which are square matrices: 64 MB. It binds from 12
/// states on. The searches for failing states keep no spreads, and so keep all their probes.
const MOST_ENTRIES: usize = 1 << 23;
/// The search before a check has this many times the probes of one in training.
const LAST_SEARCH: f64 = 6.0;

/// A trainer, and the best that it has done by sampling.
pub(super) struct Draft {
    pub trainer: Box<dyn Trainer>,
    pub best: Candidate,
    pub coverage: f64,
}

/// What all the candidates of one system share.
pub(super) struct CandidateSearch<'a> {
    growth: &'a Growth<'a>,
    system: &'a System<'a>,
    survey: Survey,
    points: Points,
    /// The number of states in each even sample.
    count: usize,
    rng: StdRng,
}

impl<'a> CandidateSearch<'a> {
    pub fn new(growth: &'a Growth<'a>, system: &'a System<'a>, quadratic_level: f64) -> Self {
        let mut rng = StdRng::seed_from_u64(growth.seed);
        let within = system.local.level_within(system.domain);
        let target_level =
            (0.8 * quadratic_level.min(within)).max(system.local.level()).max(1e-8 * within);
        let survey = Survey::new(system, system.local.with_level(target_level), &mut rng);
        let usual = COUNTS[system.dimension().min(COUNTS.len()) - 1];
        let count = (growth.thoroughness * usual) as usize;
        let room = system.uncertainty.map_or(count, |_| MOST_ENTRIES / system.dimension().pow(2));
        Self {
            points: Points::new(system, &survey, count.min(room), &mut rng),
            growth,
            system,
            survey,
            count,
            rng,
        }
    }

    /// The volume of the true region.
    pub fn volume(&self) -> f64 {
        self.points.volume
    }

    pub fn coverage(&self, candidate: &Candidate) -> f64 {
        self.points.coverage(&candidate.lyapunov.function(), [candidate.level])[0]
    }

    /// Trains ever richer candidates, until one covers enough or richer ones stop paying.
    pub fn drafts(&mut self, mut best: f64) -> Vec<Draft> {
        let Growth { families, max_terms, max_degree, .. } = *self.growth;
        let mut drafts = Vec::new();
        let mut previous = PolynomialTrainer::quadratic(self.system, &self.survey, &mut self.rng);
        let mut idle = 0;
        for degree in DEGREES.into_iter().filter(|&degree| degree <= max_degree) {
            let family = if degree == 2 { Family::Quadratic } else { Family::Polynomial };
            let fits =
                degree == 2 || term_count(self.system.dimension(), degree) <= max_terms as f64;
            let Some(start) = previous.as_ref().filter(|_| fits && best < ENOUGH && idle < 2)
            else {
                break;
            };
            if !families.contains(&family) {
                continue;
            }
            let mut trainer = start.raised_to(degree);
            let (candidate, coverage) = self.rounds(&mut trainer, 0);
            idle = if coverage - best > SMALL_GAIN * (1.0 - best) || degree <= 4 {
                0
            } else {
                idle + 1
            };
            best = best.max(coverage);
            previous = Some(trainer.clone());
            drafts.push(Draft { trainer: Box::new(trainer), best: candidate, coverage });
        }
        let wanted =
            best < if families.contains(&Family::Polynomial) { NEURAL_BELOW } else { ENOUGH };
        if families.contains(&Family::Neural)
            && wanted
            && let Some(trainer) = NeuralTrainer::new(self.system, &self.survey, &mut self.rng)
        {
            drafts.push(self.shape(Box::new(trainer), 0));
        }
        drafts
    }

    pub fn shape(&mut self, mut trainer: Box<dyn Trainer>, first_round: usize) -> Draft {
        let (best, coverage) = self.rounds(&mut *trainer, first_round);
        Draft { trainer, best, coverage }
    }

    /// Alternates training with searches for failures. Returns the best round and its coverage.
    fn rounds(&mut self, trainer: &mut dyn Trainer, first_round: usize) -> (Candidate, f64) {
        let mut best = (Candidate { lyapunov: trainer.lyapunov(), level: 0.0 }, 0.0);
        for round in first_round..MAX_ROUNDS {
            if !self.growth.observer.announce(&format!("training a {}", best.0.lyapunov.describe()))
            {
                break;
            }
            trainer.train(&mut self.points, round);
            let lyapunov = trainer.lyapunov();
            let value = lyapunov.function();
            let found = find_counterexamples(
                self.system,
                &self.survey,
                &value,
                CEILING,
                self.count,
                &mut self.rng,
            );
            let [coverage, possible] = self.points.coverage(&value, [found.level, CEILING]);
            self.add(&found.suspects);
            if coverage >= best.1 {
                best = (Candidate { lyapunov, level: found.level }, coverage);
            }
            if round >= RAMP
                && (found.level >= SETTLED || possible - best.1 < SMALL_GAIN * (1.0 - possible))
            {
                break;
            }
        }
        best
    }

    /// Searches harder, which is all the check that uncertainty gets, and then asks the checker.
    pub fn check(&mut self, candidate: &Candidate, checker: &dyn Checker) -> Checked {
        let Candidate { lyapunov, level } = candidate;
        let found = find_counterexamples(
            self.system,
            &self.survey,
            &lyapunov.function(),
            *level,
            (LAST_SEARCH * self.growth.thoroughness * self.count as f64) as usize,
            &mut self.rng,
        );
        let mut checked = if found.level > 0.0 {
            checker.check(lyapunov, found.level)
        } else {
            Checked::default()
        };
        if found.level < *level {
            checked.counterexamples.extend(found.suspects);
        }
        checked
    }

    /// Trains on those of a batch of states that are in the window from now on.
    pub fn add(&mut self, states: &[f64]) {
        self.points.add(self.system, &self.survey, self.survey.within(states));
    }
}

//! Proves a claim's levels: a given one, the largest, or the core's alone.

use roa_expr::{Function, Quadratic};

use crate::cell::{Cell, Demand};
use crate::claim::MAX_BOX_STATES;
use crate::examine::Examiner;
use crate::problem::{Exempt, Problem, faces};
use crate::reduction::Reduction;
use crate::search::{Aim, Search};
use crate::{
    Bottleneck, Bound, Certificate, Claim, Goal, Largest, Limits, Lyapunov, Reason, Verdict,
};

/// One box in this many is kept back to show that the level is not crossed upwards in the core.
const CORE_RESERVE: u64 = 8;
/// The shares of its height at which a level is tried, if V may rise through it in the core.
const RETREATS: [f64; 8] = [1.0, 0.97, 0.9, 0.75, 0.5, 0.25, 0.1, 0.01];
/// The most boxes for each such try, which cannot be cancelled.
const RETREAT_BOXES: u64 = 1 << 20;
/// The most undecided boxes that are reported for training.
const REPORTED: usize = 256;

/// Proves or refutes one level. It proves any level that [`largest_level`] returned for the same
/// claim, within as many boxes as that took. For a V with walls, the level and that ceiling must be on one side of theirs.
pub fn prove(claim: &Claim, level: f64, limits: &Limits<'_>) -> Verdict {
    let attempt = || {
        let reduction = Reduction::new(claim, level)?;
        let problem = Problem::new(&reduction.claim)?;
        if !(level.is_finite() && level > floor(&problem) && level > reduction.floor) {
            return Err(Reason::Level(level));
        }
        let mut search = Search::new(&problem, *limits, Aim::Level, level);
        search.start();
        search.run()?;
        match search.stop {
            Bottleneck::Ceiling => {
                Ok(Verdict::Proved(Certificate::new(claim, level, search.boxes)))
            }
            Bottleneck::Counterexample(place) => {
                // What is proved reaches a little past the region of a V with walls.
                let state = reduction.states(place);
                match claim.lyapunov.function().values(&state)[0] > level {
                    true => Err(Reason::Undecided(state)),
                    false => Ok(Verdict::Refuted(state)),
                }
            }
            Bottleneck::Unknown(reason) => Err(reason),
        }
    };
    attempt().unwrap_or_else(Verdict::Unknown)
}

/// The largest level up to `ceiling` that can be proved within the limits. An infinite ceiling
/// stands for a level whose region is all of the ranges.
pub fn largest_level(claim: &Claim, ceiling: f64, limits: &Limits<'_>) -> Largest {
    let refusal = |reason| Largest {
        certificate: None,
        stop: Bottleneck::Unknown(reason),
        failures: Vec::new(),
        boxes: 0,
    };
    let compiled = Reduction::new(claim, ceiling).and_then(|it| Ok((Problem::new(&it.claim)?, it)));
    let (problem, reduction) = match compiled {
        Ok(both) => both,
        Err(reason) => return refusal(reason),
    };
    let floor = roa_expr::math::max(floor(&problem), reduction.floor);
    let ceiling = if ceiling == f64::INFINITY { highest_value(&problem, floor) } else { ceiling };
    if !(ceiling > floor) {
        return refusal(Reason::Level(ceiling));
    }

    let reserve =
        if matches!(problem.exempt, Exempt::Core) { limits.boxes / CORE_RESERVE } else { 0 };
    let outer = Limits { boxes: limits.boxes - reserve, ..*limits };
    let mut search = Search::new(&problem, outer, Aim::Largest { floor }, ceiling);
    search.start();
    let ended = search.run();
    let Search { mut stop, mut queue, parked, mut failures, boxes, target, .. } = search;
    let level = queue.iter().map(|cell| cell.least.next_down()).fold(target, f64::min);
    if let Err(reason) = ended {
        stop = Bottleneck::Unknown(reason);
        if problem.bounds.len() <= MAX_BOX_STATES {
            queue.sort_unstable_by(|a, b| a.least.total_cmp(&b.least));
            failures
                .extend(queue.iter().take(REPORTED).flat_map(|cell| cell.middle(&problem.bounds)));
        }
    }
    let so_far = Largest { certificate: None, stop, failures, boxes };
    let (level, Largest { stop, failures, boxes, .. }) =
        retreat(&problem, &parked, (floor, level), limits, so_far);
    Largest {
        certificate: level.map(|level| Certificate::new(claim, level, boxes)),
        stop: match stop {
            Bottleneck::Counterexample(place) => {
                Bottleneck::Counterexample(reduction.states(place))
            }
            stop => stop,
        },
        failures: reduction.states(failures),
        boxes,
    }
}

/// Adds to `largest` the search for the first of some levels from `highest` down that V does not rise
/// through in the `parked` boxes of the core. Outside the core they all hold already.
fn retreat(
    problem: &Problem,
    parked: &[Cell],
    (floor, highest): (f64, f64),
    limits: &Limits<'_>,
    mut largest: Largest,
) -> (Option<f64>, Largest) {
    for share in RETREATS {
        let level = highest - (1.0 - share) * (highest - floor);
        if !(level > floor) {
            break;
        }
        let budget = (limits.boxes.saturating_sub(largest.boxes) / 2).min(RETREAT_BOXES);
        let inner = Limits { boxes: budget, observer: &(), ..*limits };
        let mut search = Search::new(problem, inner, Aim::Level, level);
        search.queue.extend(parked.iter().filter(|cell| !(cell.most < level)));
        let ended = search.run();
        largest.boxes += search.boxes;
        largest.failures.append(&mut search.failures);
        largest.stop = match (ended, search.stop) {
            (Ok(()), Bottleneck::Ceiling) => return (Some(level), largest),
            (Err(reason), _) => Bottleneck::Unknown(reason),
            (Ok(()), stop) => stop,
        };
    }
    (None, largest)
}

/// The largest level of `quadratic` that the core proves without any boxes. Its ellipsoid lies
/// within the ranges.
///
/// # Errors
/// If the parts do not fit together, or the flow is not shown to contract at the centre.
pub fn core_level(
    field: &Function,
    bounds: &[Bound],
    quadratic: &Quadratic,
) -> Result<f64, Reason> {
    let mut problem = Problem::new(&Claim {
        field: field.clone(),
        bounds: bounds.to_vec(),
        constraints: None,
        lyapunov: Lyapunov::Quadratic(quadratic.clone()),
        goal: Goal::Equilibrium(quadratic.clone()),
    })?;
    problem.faces = faces(&problem.bounds).collect();
    let level = problem.roots().iter().map(|root| root.least.next_down()).fold(f64::MAX, f64::min);
    if level > floor(&problem) { Ok(level) } else { Err(Reason::Level(level)) }
}

/// The region of a level above this holds the goal. NaN if there is no such level.
fn floor(problem: &Problem) -> f64 {
    let Some(core) = &problem.core else {
        return if let Exempt::Below(level) = problem.exempt { level } else { f64::NAN };
    };
    let centre = &core.quadratic.centre;
    if !centre.iter().zip(&problem.bounds).all(|(x, bound)| (bound.low..=bound.high).contains(x)) {
        return f64::NAN;
    }
    if let Some(core) = problem.matching_core() {
        return core.inner;
    }
    let mut examiner = Examiner::new(problem);
    examiner.visit(centre, Demand::Decrease);
    examiner.value(0).high
}

/// A finite level above `floor` and above V everywhere in the ranges.
fn highest_value(problem: &Problem, floor: f64) -> f64 {
    let mut examiner = Examiner::new(problem);
    examiner.survey();
    // No enclosure that is defined exceeds the square root of the largest float.
    examiner.value(0).high.min(f64::MAX.sqrt()).max(floor.next_up())
}

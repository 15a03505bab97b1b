//! How much of the model's basin a region holds, and what kept it from holding more.

use crate::{Cause, Evidence, Model, Observer, Outcome, Progress, Stop};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::quantile;
use roa_sim::{Ellipsoid, Rays};
use serde::Serialize;

/// The probes of the ranges, until the estimate is precise. The last resolve a basin of 1% to about 3 points.
const PROBES: [usize; 3] = [1 << 12, 1 << 14, 1 << 16];
/// The estimate is precise once this many standard errors move it by less than `PRECISION`.
const STANDARD_ERRORS: f64 = 2.5;
const PRECISION: f64 = 0.03;
/// There is no estimate if the runs that simulation left undecided could move it by more than this.
const MOST_DOUBT: f64 = 0.05;
/// Probes are too few for a basin below this share of the ranges, which is measured along rays.
const THIN: f64 = 0.004;
const RAYS: usize = 256;
/// Halvings on each ray, which place the basin's edge to about half a percent.
const HALVINGS: usize = 9;
/// A region that reaches less than these shares of the way to the basin's edge, on a typical ray and
/// on its best, is of no use,
const LEAST_REACH: [f64; 2] = [1e-3, 1e-2];
/// and so is one below this share of the ranges' widths, to which the equilibrium itself is not placed.
const LEAST_WIDTH: f64 = 1e-7;

/// A region beside the model's basin: the states that return under its field without leaving the ranges.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coverage {
    /// The share of the basin's volume that the region holds.
    pub share: f64,
    /// The basin's share of the ranges.
    pub basin: f64,
    /// For a thin basin, the median share of the way to its edge that the region reaches along rays.
    /// The volumes are then rough.
    pub reach: Option<f64>,
}

/// What most kept a region from being larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The job was stopped before its end.
    Time,
    /// The settings allowed only some forms of V.
    Candidates,
    /// The rates have a kink at the equilibrium, and V must fall on every side of it.
    Kink,
    /// The region stops at an end of the ranges that is close to the equilibrium.
    Face,
    /// One mode is far faster than the rest, which V follows poorly.
    FastLag,
    /// With this many states, only an ellipsoid is proved.
    States,
    /// Sampling supports a higher level than was proved.
    Proof,
    /// No V that was tried follows more of the basin.
    Shape,
    /// Most of the rest lies beyond where the runs went.
    Unvisited,
    /// Most of the rest lies among the runs, where the fit is too uncertain.
    Uncertainty,
    /// The allowance for the runs' flaws.
    Flaws,
    /// The paper's method stops where its runs do.
    Method,
}

/// Completes an outcome with its coverage, and takes away a region that is too small to use.
///
/// `limit` is given a batch of the returning states that the region misses.
pub(crate) fn assess(
    Outcome { mut model, mut findings }: Outcome,
    observer: &dyn Observer,
    limit: impl FnOnce(&[f64]) -> Option<Limit>,
) -> Outcome {
    if observer.cancelled() {
        (findings.interrupted, findings.stop) = (true, Some(Stop::Cancelled));
    }
    if model.evidence() == Evidence::None {
        return Outcome { model, findings };
    }
    observer.progress(Progress { activity: "simulating the basin", done: 0, total: 0 });
    let mut missed = Vec::new();
    findings.coverage = estimate(&model, findings.seed, observer, &mut missed);
    findings.limit = if findings.interrupted { Some(Limit::Time) } else { limit(&missed) };

    let root = |volume: f64| volume.powf(1.0 / model.domain().dimension() as f64);
    let width = root(model.extent().volume / model.domain().volume());
    // An equilibrium close to its basin's edge has a small region by nature, which the best ray shows.
    let is_speck = findings.coverage.is_some_and(|found| root(found.share) < LEAST_REACH[0]);
    let reaches = is_speck.then(|| Edges::new(&model, findings.seed).reaches());
    let too_small = match reaches.map(|reaches| [0.5, 1.0].map(|at| quantile(reaches.clone(), at)))
    {
        Some([Some(reach), Some(best)]) if reach < LEAST_REACH[0] && best < LEAST_REACH[1] => {
            Some(Cause::TooSmall(Some(reach)))
        }
        _ => (width < LEAST_WIDTH).then_some(Cause::TooSmall(None)),
    };
    if too_small.is_some() {
        findings.cause = too_small;
        findings.coverage =
            findings.coverage.map(|found| Coverage { share: 0.0, reach: None, ..found });
        (model, findings.stages, findings.boxes) =
            (model.with(model.equilibrium(), None), Vec::new(), 0);
    }
    Outcome { model, findings }
}

fn estimate(
    model: &Model,
    seed: u64,
    observer: &dyn Observer,
    missed: &mut Vec<f64>,
) -> Option<Coverage> {
    let (domain, dimension) = (model.domain(), model.domain().dimension());
    let volume = model.extent().volume / domain.volume();
    let (mut done, mut held, mut wrong, mut undecided) = (0, 0.0, 0.0, 0.0);
    for count in PROBES {
        let probes = domain.quasi_random(count, !seed).split_off(done * dimension);
        let judged = model.contains(&probes).into_iter().zip(model.returns(&probes));
        for (probe, judged) in probes.chunks_exact(dimension).zip(judged) {
            match judged {
                (true, Some(false)) => wrong += 1.0,
                (true, _) => held += 1.0,
                (false, Some(true)) => missed.extend_from_slice(probe),
                (false, Some(false)) => {}
                (false, None) => undecided += 1.0,
            }
        }
        done = count;
        // The region's own volume is known far better than these probes show it.
        let region = if wrong > 0.0 { volume * held / (held + wrong) } else { volume };
        let share = |misses: f64| region / (region + misses / count as f64).max(f64::MIN_POSITIVE);
        let misses = (missed.len() / dimension) as f64;
        let scatter = STANDARD_ERRORS * (misses + 1.0).sqrt();
        if share(misses) - share(misses + undecided) > MOST_DOUBT {
            return None;
        } else if region + (misses + scatter) / (count as f64) < THIN {
            break;
        }
        let error = share(misses) - share(misses + scatter);
        let is_last = count == PROBES[PROBES.len() - 1] || observer.cancelled();
        if error < PRECISION || (is_last && error < MOST_DOUBT) {
            let basin = (region + misses / count as f64).min(1.0);
            return Some(Coverage { share: share(misses), basin, reach: None });
        } else if is_last {
            break;
        }
    }
    Edges::new(model, seed).coverage(missed)
}

/// The edges of the region and of the basin along rays, which are spread evenly for the region's shape.
struct Edges<'a> {
    model: &'a Model,
    shape: Ellipsoid,
    rays: Rays<'a>,
    region: Vec<f64>,
    basin: Vec<f64>,
}

impl<'a> Edges<'a> {
    fn new(model: &'a Model, seed: u64) -> Self {
        let (domain, centre) = (model.domain(), model.equilibrium());
        let shape = (model.lyapunov().ellipsoid())
            .or_else(|| Ellipsoid::filled_by(&model.volume_and_hits(model.level()).1, centre))
            .unwrap_or_else(|| Ellipsoid::ball(centre, &domain.scales(), 1.0));
        let rng = &mut StdRng::seed_from_u64(!seed);
        let directions: Vec<f64> = (0..RAYS).flat_map(|_| shape.at_fraction(1.0, rng)).collect();
        let rays = Rays::through(domain, centre, &directions);
        let region = rays.edge(|states| model.contains(states));
        let basin = rays.reach(region.clone(), HALVINGS, |states| model.is_seen_to_return(states));
        Self { model, shape, rays, region, basin }
    }

    fn reaches(&self) -> Vec<f64> {
        self.region.iter().zip(&self.basin).map(|(region, basin)| region / basin).collect()
    }

    fn coverage(&self, missed: &mut Vec<f64>) -> Option<Coverage> {
        let Self { model, shape, rays, region, basin } = self;
        let between = region.iter().zip(basin).map(|(near, far)| 0.5 * (near + far));
        missed.extend(rays.at(&between.collect::<Vec<_>>()));
        let beyond: Vec<f64> = basin.iter().map(|share| (1.1 * share).min(1.0)).collect();
        let undecided =
            model.returns(&rays.at(&beyond)).into_iter().filter(Option::is_none).count();
        let [region, basin] = [region, basin].map(|shares| {
            let part = |end| shape.with_level(shape.value(model.domain(), end)).volume();
            rays.at(shares).chunks_exact(shape.centre().len()).map(part).sum::<f64>() / RAYS as f64
        });
        let coverage = Coverage {
            share: region / basin,
            basin: (basin / model.domain().volume()).min(1.0),
            reach: quantile(self.reaches(), 0.5),
        };
        (coverage.share.is_finite() && (undecided as f64) < MOST_DOUBT * RAYS as f64)
            .then_some(coverage)
    }
}

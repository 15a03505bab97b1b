//! The paper's method: starts from the gap around a level set, gradient matching, and labels.

use super::{Context, PaperVariant, Start, Strategy};
use crate::evidence::Region;
use crate::{Cause, Dynamics, Findings, Limit, Lyapunov, Model, Stage, Stop, Verdict};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use roa_lyap::paper::{Labels, LevelSet, decay_rate};
use roa_ode::Run;
use roa_ode::matching::{NetworkField, Optimiser, Prior, Slopes};
use roa_sim::{Ellipsoid, Trajectory};

/// The paper's J: the runs in one stage.
const STAGE_RUNS: usize = 10;
/// The first region's radius in half-ranges, unless the user knows one.
const FIRST_RADIUS: f64 = 0.1;
/// Stages in which the region may shrink towards the equilibrium before any run has returned.
const FIRST_TRIES: usize = 3;
/// The paper's threshold on the gap's volume, as a share of the region's.
const SMALLEST_GAP: f64 = 0.01;
/// Motion within this many standard deviations, or this share of the half-ranges, is not told from rest.
const FLOOR_DEVIATIONS: f64 = 4.0;
const FLOOR_SHARE: f64 = 0.01;
/// An unfinished run is closing in if the log of its squared distance falls by this much.
const CLOSING_IN: f64 = 0.2;
/// The states of the region at which the regulariser looks.
const PRIOR_STATES: usize = 1024;
/// The most samples that the field is fitted to, which bounds the cost of L-BFGS.
const MOST_SLOPES: usize = 8192;

/// The optimisers of the field, and the steps of Adam on V.
struct Effort(&'static [Optimiser], usize);

/// Both only have to keep up during the stages. They are fitted closely once, at the end.
const FOLLOW: Effort = Effort(&[Optimiser::annealed(500, 0.01)], 600);
const FINISH: Effort =
    Effort(&[Optimiser::annealed(3000, 0.01), Optimiser::Lbfgs { steps: 200 }], 3000);

pub(super) struct Paper {
    variant: PaperVariant,
    estimate: Option<Estimate>,
}

/// The paper's θ, c and ψ.
#[derive(Clone)]
struct Estimate {
    region: LevelSet,
    field: NetworkField,
    rounds: usize,
    /// Whether any run, and any of the last stage, was labelled stable.
    any_returned: bool,
    newest_returned: bool,
}

impl Paper {
    pub fn new(variant: PaperVariant) -> Self {
        Self { variant, estimate: None }
    }

    /// The estimate so far. The first depends on the settings alone, whenever it is made.
    fn estimate(&mut self, context: &Context) -> &mut Estimate {
        self.estimate.get_or_insert_with(|| Estimate::first(context))
    }
}

impl Strategy for Paper {
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop> {
        let (count, mut rng) = (STAGE_RUNS.min(room), context.rng("starts"));
        let mut starts = match self.variant {
            PaperVariant::Ball(radius) => ball_starts(context, radius, count, &mut rng),
            PaperVariant::RoaSampling | PaperVariant::Regularised => {
                self.estimate(context).gap_starts(count, &mut rng)?
            }
        };
        context.settings.restrict(&mut starts);
        let starts = starts.chunks(context.space.dimension());
        Ok(starts.map(|state| Start { state: state.to_vec(), risk: None }).collect())
    }

    fn update(&mut self, context: &Context) -> Option<Stage> {
        context.data.newest().next()?;
        context.report("fitting the field and the region");
        let variant = self.variant;
        let estimate = self.estimate(context);
        estimate.advance(context, variant, FOLLOW);
        let region = &estimate.region;
        Some(Stage {
            label: format!("stage {}", estimate.rounds),
            experiments: context.data.told(),
            volume: if estimate.any_returned { region.volume() } else { 0.0 },
            region: estimate
                .any_returned
                .then(|| (Lyapunov::Neural(region.lyapunov().clone()), region.level())),
        })
    }

    fn limit(&self, _missed: &[f64], _flaws: &[crate::Flaw]) -> Option<Limit> {
        Some(Limit::Method)
    }

    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model {
        let (space, rest) = (context.space, context.data.rest());
        if context.data.runs().next().is_none() {
            findings.cause = Some(Cause::NoRuns);
            return Model::new(space, rest, Dynamics::Unknown, None);
        }
        context.report("finishing the field");
        let mut estimate = self.estimate(context).clone();
        estimate.advance(context, self.variant, FINISH);
        let region = estimate.claim(context).map_err(|cause| findings.cause = Some(cause));
        if let (Ok(region), Some(last)) = (&region, findings.stages.last_mut()) {
            last.volume = estimate.region.volume();
            last.region = Some((region.lyapunov().clone(), region.level()));
        }
        Model::new(space, rest, Dynamics::Network(estimate.field), region.ok())
    }
}

impl Estimate {
    fn first(context: &Context) -> Self {
        let (domain, guess) = (context.space.domain(), context.space.guess());
        let safe = match &context.settings.safe_radii {
            Some(radii) => Ellipsoid::ball(&guess, radii, 1.0),
            None => Ellipsoid::ball(&guess, &domain.scales(), FIRST_RADIUS),
        };
        let mut rng = StdRng::seed_from_u64(context.settings.seed);
        let region =
            LevelSet::pretrained(domain, &safe, &mut rng).expect("the states were checked");
        let field = NetworkField::new(domain, &guess, &mut rng).expect("the states were checked");
        Self { region, field, rounds: 0, any_returned: false, newest_returned: false }
    }

    /// Starts from the gap, unless one of the paper's two stop rules holds.
    fn gap_starts(&self, count: usize, rng: &mut impl Rng) -> Result<Vec<f64>, Stop> {
        if !self.newest_returned && (self.any_returned || self.rounds >= FIRST_TRIES) {
            return Err(Stop::NoneReturned);
        }
        if !(self.region.gap_volume() > SMALLEST_GAP * self.region.volume()) {
            return Err(Stop::GapClosed);
        }
        Ok(self.region.sample_gap(count, rng))
    }

    /// Updates the field under the present V (eq. 11), while the region grows (section II-B).
    fn advance(
        &mut self,
        context: &Context,
        variant: PaperVariant,
        Effort(optimisers, steps): Effort,
    ) {
        let (domain, rest) = (context.space.domain(), context.data.rest());
        let observer = context.observer;
        let (stable, unstable) = self.label(context);
        self.any_returned = !stable.is_empty();
        self.newest_returned =
            context.data.newest().any(|(run, verdict)| self.is_stable(context, run, verdict));
        let labels = Labels::new(
            domain,
            &floor(context),
            &stable,
            &unstable,
            &context.data.lost_states(domain),
        );
        let prior = if variant == PaperVariant::Regularised && self.any_returned {
            self.prior(context)
        } else {
            Prior::default()
        };
        let slopes = slopes(context, variant);

        let Self { region, field, .. } = self;
        let (seed, mut rng) = (context.rng("field").next_u64(), context.rng("region"));
        *field = field.around(rest).expect("the runs are finite");
        rayon::join(
            || field.fit(&slopes, &prior, optimisers, seed, observer),
            || region.grow(rest, &labels, steps, &mut rng, observer).expect("the runs are finite"),
        );
        self.rounds += 1;
    }

    /// The runs labelled stable, and a batch of the starts labelled unstable.
    fn label<'a>(&self, context: &Context<'a>) -> (Vec<&'a Trajectory>, Vec<f64>) {
        let (mut stable, mut unstable) = (Vec::new(), Vec::new());
        for (run, verdict) in context.data.runs() {
            if self.is_stable(context, run, verdict) {
                stable.push(&run.smooth);
            } else {
                unstable.extend(run.initial_state());
            }
        }
        (stable, unstable)
    }

    /// The paper's label: whether the run enters the set. Since the first set is only a guess, the
    /// run must also be closing in. A log cannot be run for longer, so that alone is asked of it.
    fn is_stable(&self, context: &Context, run: &Run, verdict: Verdict) -> bool {
        let smooth = &run.smooth;
        let closes_in = || {
            let decay = decay_rate(context.space.domain(), &floor(context), smooth);
            decay.is_some_and(|decay| decay * smooth.duration() > CLOSING_IN)
        };
        let enters =
            || run.start.is_none() || self.region.values(smooth.end())[0] <= self.region.level();
        verdict == Verdict::Returned || (verdict == Verdict::Undecided && closes_in() && enters())
    }

    fn prior(&self, context: &Context) -> Prior {
        // Before its first round the region is a guess, which should not bias the field.
        let count = if self.rounds == 0 { 0 } else { PRIOR_STATES };
        let states = self.region.sample(count, &mut context.rng("prior"));
        Prior { gradients: self.region.lyapunov().function().jacobian().values(&states), states }
    }

    /// The region, with the inner set at which the claim ends if no run came to rest.
    fn claim(&self, context: &Context) -> Result<Region, Cause> {
        let (domain, floor, level) = (context.space.domain(), floor(context), self.region.level());
        let (stable, _) = self.label(context);
        let inside = |run: &&Trajectory| {
            self.region.values(run.states()).iter().any(|&value| value <= level)
        };
        let lowest_end = stable.iter().map(|run| self.region.values(run.end())[0]).reduce(f64::min);
        let lowest_end = lowest_end.ok_or(Cause::NoDecay)?;
        let rested = stable.iter().any(|run| floor.value(domain, run.end()) <= floor.level());
        if !(stable.iter().any(inside) && lowest_end < level && self.region.volume() > 0.0) {
            return Err(Cause::Inseparable);
        }
        let lyapunov = Lyapunov::Neural(self.region.lyapunov().clone());
        Ok(Region::estimated(lyapunov, level, (!rested).then_some(lowest_end)))
    }
}

/// Uniform starts in a ball of the user's units, moved onto the ranges where it reaches past them.
fn ball_starts(context: &Context, radius: f64, count: usize, rng: &mut impl Rng) -> Vec<f64> {
    let (domain, centre) = (context.space.domain(), context.data.rest());
    let mut starts = Ellipsoid::ball(centre, &vec![1.0; centre.len()], radius).uniform(count, rng);
    for (value, axis) in starts.iter_mut().zip(domain.axes().iter().cycle()) {
        *value = axis.wrap(*value).clamp(axis.low, axis.high);
    }
    starts
}

/// The set around the equilibrium in which motion is not told from noise.
fn floor(context: &Context) -> Ellipsoid {
    let spread = FLOOR_DEVIATIONS * (context.space.dimension() as f64).sqrt();
    let scales = context.space.domain().scales();
    let radii = context
        .data
        .noise()
        .iter()
        .zip(scales)
        .map(|(noise, scale)| (spread * noise).max(FLOOR_SHARE * scale));
    Ellipsoid::ball(context.data.rest(), &radii.collect::<Vec<_>>(), 1.0)
}

/// The interpolants' states and derivatives, without those at rest, which are noise and most of the data.
fn slopes(context: &Context, variant: PaperVariant) -> Slopes {
    let (domain, latest) = (context.space.domain(), context.data.next_stage() - 1);
    let rest = floor(context).with_level(0.1);
    let samples = context.data.runs().enumerate().flat_map(|(at, (run, _))| {
        // A ball has no newer frontier to favour.
        let age = if matches!(variant, PaperVariant::Ball(_)) {
            0
        } else {
            latest - context.data.stage(at)
        };
        let pairs = run.smooth.samples().zip(run.rates.chunks(domain.dimension()));
        pairs.map(move |((_, state), rate)| (state, rate, age))
    });
    let moving: Vec<_> = samples
        .filter(|(state, ..)| domain.contains(state) && rest.value(domain, state) > rest.level())
        .collect();
    let (mut slopes, kept) = (Slopes::default(), moving.len().min(MOST_SLOPES));
    for (state, rate, age) in (0..kept).map(|place| moving[place * moving.len() / kept]) {
        slopes.push(state, rate, age);
    }
    slopes
}

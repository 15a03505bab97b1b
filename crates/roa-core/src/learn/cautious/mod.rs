//! The default method: few, safe experiments, and a region that allows for what is still unknown.

mod allowance;
mod claim;
mod descent;
mod design;
mod diagnosis;
mod ending;
mod held_out;
mod hull;
mod latest;
mod learned;
mod opening;
mod swing;

use super::{Context, Start, Strategy};
use crate::evidence::Region;
use crate::{Cause, Dynamics, Evidence, Findings, Flaw, Limit, Model, Stage, Stop};
use claim::RegionSearch;
use design::Design;
use latest::{LatestFit, Trail};
use learned::LearnedPlant;
use serde::{Deserialize, Serialize};

/// Each stage adds this share of the runs so far, so the number of fits grows only with their logarithm.
const STAGE_GROWTH: f64 = 0.25;
/// Learning ends when two stages together add less than this share to the region and to the data's reach,
const LEAST_GAIN: f64 = 0.005;
/// and the field's uncertainty over the data is below this share of its size.
const ENOUGH_PRECISION: f64 = 0.005;
/// Until it is within this factor of that, a stage's region is only shown, and every other one will do.
const NEAR_THE_END: f64 = 2.0;
/// The fit after which a run starts at the equilibrium itself, if none has come that far.
const CENTRE_FIT: usize = 3;
/// A region that runs contradict is grown again, this often at most. A second is seldom contradicted.
const MOST_REGIONS: usize = 4;
/// A fit whose errors leave no region is made again of ever calmer motion, this often at most.
const CALMER_FITS: usize = 2;

#[derive(Default)]
pub(super) struct Cautious {
    latest: LatestFit,
    /// The region's volume and the data's reach after each fit.
    history: Vec<[f64; 2]>,
}

/// All that the method carries from one stage to the next.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Memory {
    trail: Trail,
    history: Vec<[f64; 2]>,
}

impl Strategy for Cautious {
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop> {
        self.latest.refresh(context);
        let dimension = context.space.dimension();
        let returned = context.data.runs().filter(|(_, verdict)| !verdict.is_lost()).count();
        let Some(learned) = self.latest.learned.as_ref().ok().filter(|_| returned > dimension + 1)
        else {
            return opening::starts(context);
        };
        if self.has_converged(context, learned) {
            return Err(Stop::Converged);
        }
        context.report("choosing starts");
        let count =
            dimension.max(2).max((STAGE_GROWTH * context.data.told() as f64).ceil() as usize);
        // A last stage of a few runs would cost a fit and teach little.
        let count = if room < count + count / 3 { room } else { count };
        let mut starts =
            Design::new(context, learned).map_or(Vec::new(), |design| design.starts(count));
        if starts.is_empty() {
            return opening::starts(context);
        }
        // Short runs never get all the way in, unless one starts there.
        if self.history.len() == CENTRE_FIT && !RegionSearch::new(context, learned).arrives() {
            starts[0] = Start { state: learned.fit.equilibrium.clone(), risk: None };
            context.settings.restrict(&mut starts[0].state);
        }
        Ok(starts)
    }

    fn update(&mut self, context: &Context) -> Option<Stage> {
        let told = context.data.told();
        // Runs added one at a time are replayed in the usual stages.
        if (told as f64) < (1.0 + STAGE_GROWTH) * self.latest.told() as f64
            || context.observer.cancelled()
        {
            return None;
        }
        self.latest.refresh(context);
        let learned =
            self.latest.learned.as_ref().ok().filter(|_| context.settings.protocol.is_some())?;
        context.report("sketching the region");
        let is_wanted = self.history.len() % 2 == 1
            || is_known_to(NEAR_THE_END * ENOUGH_PRECISION, context, learned);
        let sketch = is_wanted.then(|| RegionSearch::new(context, learned).sketch()).flatten();
        let stage = sketch.map(|found| {
            let region = Some(Region::sampled(found.lyapunov, found.level));
            let model =
                Model::new(context.space, &learned.fit.equilibrium, Dynamics::Unknown, region);
            Stage::of(&model, format!("{told} runs"), told)
        });
        self.history
            .push([stage.as_ref().map_or(0.0, |stage| stage.volume), learned.hull.radius()]);
        stage
    }

    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model {
        self.latest.refresh(context);
        context.report("testing the field");
        let fitted = self.latest.learned.as_ref().map_err(|error| *error);
        let mut learned = match fitted.and_then(|learned| learned.audited(context)) {
            Ok(learned) => learned,
            Err(error) => {
                findings.stages.clear();
                findings.cause = Some(Cause::NoField(error));
                return Model::new(context.space, context.data.rest(), Dynamics::Unknown, None);
            }
        };
        let given = findings.clone();
        let mut model = self.result(context, &learned, findings);
        for _ in 0..CALMER_FITS {
            let misfits = matches!(findings.cause, Some(Cause::Flawed | Cause::LearnedUnstable));
            let Some(calmer) = misfits.then(|| learned.calmer(context)).flatten() else { break };
            let mut found = given.clone();
            let other = self.result(context, &calmer, &mut found);
            if other.evidence() != Evidence::None {
                found.flaws.push(diagnosis::too_wide(context, &calmer.fit));
                (model, *findings) = (other, found);
            }
            learned = calmer;
        }
        let told = context.data.told();
        findings.stages.retain(|stage| stage.experiments < told);
        if model.evidence() != Evidence::None {
            findings.stages.push(Stage::of(&model, format!("{told} runs, proved"), told));
        }
        model
    }

    fn limit(&self, missed: &[f64], flaws: &[Flaw]) -> Option<Limit> {
        let learned = self.latest.learned.as_ref().ok()?;
        let missed = learned.hull.holds(missed, 0.0);
        let among_runs = missed.iter().filter(|is| **is).count();
        Some(if flaws.iter().any(|flaw| matches!(flaw, Flaw::Unexcited(_) | Flaw::TooWide(_))) {
            Limit::Flaws
        } else if learned.fit.equilibrium.len() > roa_verify::BOXED_STATES {
            Limit::States
        } else if flaws.iter().any(|flaw| flaw.code() == "clipped") {
            Limit::Flaws
        } else if 2 * among_runs < missed.len() {
            Limit::Unvisited
        } else if flaws.iter().any(Flaw::is_systematic) {
            Limit::Flaws
        } else {
            Limit::Uncertainty
        })
    }

    fn memory(&self) -> Option<Memory> {
        Some(Memory { trail: self.latest.trail.clone(), history: self.history.clone() })
    }
}

/// The `field` with a region that no run contradicts. Each run that contradicts one is kept out of the next.
fn uncontradicted(
    context: &Context,
    learned: &LearnedPlant,
    field: &Model,
    findings: &mut Findings,
) -> Result<Model, Cause> {
    let (mut search, mut names) = (RegionSearch::new(context, learned), Vec::new());
    let off_scale = context.data.dataset().off_scale();
    let mut attempt = || {
        for _ in 0..MOST_REGIONS {
            let (region, by_swings) = search.region()?;
            let boxes = region.boxes();
            let model = field.with(&learned.fit.equilibrium, Some(region));
            if is_lost_in_noise(&model, context.data.noise()) {
                return Err(Cause::LostInNoise(diagnosis::worst_fitted(context, &learned.fit)));
            }
            let judged = model.judge(context.data, learned.fit.settling).into_iter().enumerate();
            let against: Vec<_> = judged
                .filter(|(run, it)| !it.contradiction.is_empty() && !off_scale.contains(run))
                .collect();
            if against.is_empty() {
                (findings.boxes, findings.by_swings) = (boxes, by_swings);
                return Ok(model);
            }
            for (run, judgement) in against {
                names.push(context.data.name(run).to_owned());
                search.exclude(&judgement.contradiction);
            }
        }
        Err(Cause::Flawed)
    };
    let model = attempt();
    names.sort();
    names.dedup();
    findings.flaws.extend((!names.is_empty()).then_some(Flaw::Contradiction(names)));
    model
}

/// Whether the field's uncertainty at the newest starts is below this share of it.
fn is_known_to(share: f64, context: &Context, learned: &LearnedPlant) -> bool {
    let starts = context.data.newest().flat_map(|(run, _)| run.smooth.start());
    learned.is_known_to(share, &starts.copied().collect::<Vec<f64>>())
}

/// Whether no measurement could show a state to be in the region: it is within one deviation each way.
fn is_lost_in_noise(model: &Model, noise: &[f64]) -> bool {
    model.extent().bounds.iter().zip(noise).all(|([low, high], noise)| high - low < 2.0 * noise)
}

impl Cautious {
    pub fn resumed(Memory { trail, history }: Memory) -> Self {
        Self { latest: LatestFit::resumed(trail), history }
    }

    /// The model of an audited fit.
    fn result(&self, context: &Context, learned: &LearnedPlant, findings: &mut Findings) -> Model {
        self.describe_field(context, learned, findings);
        let dynamics = Dynamics::Expansion(learned.fit.identified.field.clone());
        if let Some(meant) = learned.guessed_equilibrium(context.space) {
            findings.stages.clear();
            findings.cause = Some(Cause::RestsElsewhere(learned.fit.equilibrium.clone()));
            return Model::new(context.space, &meant, dynamics, None);
        }
        let field = Model::new(context.space, &learned.fit.equilibrium, dynamics, None);
        uncontradicted(context, learned, &field, findings).unwrap_or_else(|cause| {
            findings.cause = Some(diagnosis::deepen(cause, context, learned, &mut findings.flaws));
            field
        })
    }

    fn has_converged(&self, context: &Context, learned: &LearnedPlant) -> bool {
        let [.., before, _, now] = self.history[..] else { return false };
        let stalled = now[0] > 0.0
            && (0..2).all(|measure| now[measure] < (1.0 + LEAST_GAIN) * before[measure]);
        stalled && is_known_to(ENOUGH_PRECISION, context, learned)
    }

    /// Adds the flaws, the residuals, the noise, the equations and the predictions to `findings`.
    fn describe_field(&self, context: &Context, learned: &LearnedPlant, findings: &mut Findings) {
        let (data, fit) = (context.data, &learned.fit);
        findings.flaws.extend(diagnosis::flaws(context, fit));
        let residuals = data.dataset().residuals(fit).into_iter();
        findings.residuals = residuals.map(|(run, stretch)| (data.place(run), stretch)).collect();
        let returning = data.runs().filter(|(_, verdict)| !verdict.is_lost());
        let states: Vec<f64> =
            returning.flat_map(|(run, _)| run.smooth.states()).copied().collect();
        findings.linear_fit = learned.linear_fit(&states);
        for (reported, &noise) in findings.noise.iter_mut().zip(&learned.fit.identified.noise) {
            *reported = reported.map(|_| noise);
        }
        findings.equations =
            learned.fit.identified.equations(&context.space.names()).unwrap_or_default();
        findings.held_out.clone_from(&self.latest.held_out);
        if findings.held_out.is_empty() {
            findings.held_out = held_out::of_one_left_out(context, fit);
        }
    }
}

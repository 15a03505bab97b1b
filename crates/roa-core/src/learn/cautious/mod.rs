//! The default method: few, safe experiments, and a region that allows for what is still unknown.

mod allowance;
mod claim;
mod design;
mod ending;
mod held_out;
mod hull;
mod latest;
mod learned;
mod opening;
mod swing;

use super::{Context, Start, Strategy};
use crate::evidence::Region;
use crate::{Cause, Dynamics, Evidence, Findings, Limit, Model, Stage, Stop};
use allowance::Allowance;
use claim::RegionSearch;
use design::Design;
use latest::LatestFit;
use learned::LearnedPlant;
use roa_ode::Audit;

/// Each stage adds this share of the runs so far, so the number of fits grows only with their logarithm.
const STAGE_GROWTH: f64 = 0.25;
/// Learning ends when two stages together add less than this share to the region and to the data's reach,
const LEAST_GAIN: f64 = 0.005;
/// and the field's uncertainty over the data is below this share of its size.
const ENOUGH_PRECISION: f64 = 0.005;
/// The fit after which a run starts at the equilibrium itself, if none has come that far.
const CENTRE_FIT: usize = 3;

#[derive(Default)]
pub(super) struct Cautious {
    latest: LatestFit,
    /// The region's volume and the data's reach after each fit.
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
        let allowance = Allowance { learned, audit: &Audit::default() };
        if self.history.len() == CENTRE_FIT
            && !RegionSearch::new(context, allowance, &self.latest).arrives()
        {
            starts[0] = Start { state: learned.fit.equilibrium.clone(), risk: None };
            context.settings.restrict(&mut starts[0].state);
        }
        Ok(starts)
    }

    fn update(&mut self, context: &Context) -> Option<Stage> {
        let told = context.data.told();
        // Runs added one at a time are replayed in the usual stages.
        if (told as f64) < (1.0 + STAGE_GROWTH) * self.latest.told as f64
            || context.observer.cancelled()
        {
            return None;
        }
        self.latest.refresh(context);
        let learned =
            self.latest.learned.as_ref().ok().filter(|_| context.settings.protocol.is_some())?;
        context.report("sketching the region");
        let allowance = Allowance { learned, audit: &Audit::default() };
        let stage = RegionSearch::new(context, allowance, &self.latest).sketch().map(|found| {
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
        let learned = match &self.latest.learned {
            Ok(learned) => learned,
            Err(error) => {
                findings.cause = Some(Cause::NoField(*error));
                return Model::new(context.space, context.data.rest(), Dynamics::Unknown, None);
            }
        };
        context.report("testing the field");
        let audit = &context.data.dataset().audit(&learned.fit);
        if std::env::var("DBG").is_ok() { eprintln!("audit: unexcited {:?} variation {:?} start {:?} rate {:?} outliers {:?}", audit.unexcited, audit.variation.as_ref().map(|it| (&it.pattern, it.size)), audit.start_error.as_ref().map(|it| it.worst()), audit.rate_error.as_ref().map(|it| it.worst()), learned.fit.outliers); }
        self.describe_field(context, learned, audit, findings);
        let dynamics = Dynamics::Expansion(learned.fit.identified.field.clone());
        if let Some(meant) = learned.guessed_equilibrium(context.space) {
            findings.stages.clear();
            findings.cause = Some(Cause::RestsElsewhere(learned.fit.equilibrium.clone()));
            return Model::new(context.space, &meant, dynamics, None);
        }
        let region = RegionSearch::new(context, Allowance { learned, audit }, &self.latest).region();
        let region = region.map_err(|cause| findings.cause = Some(cause)).ok().map(|it| it.0);
        findings.boxes = region.as_ref().map_or(0, Region::boxes);
        let mut model = Model::new(context.space, &learned.fit.equilibrium, dynamics, region);
        if model.evidence() != Evidence::None && is_lost_in_noise(&model, context.data.noise()) {
            findings.cause = Some(Cause::LostInNoise(worst_fitted(context, learned)));
            model = model.with(&learned.fit.equilibrium, None);
        }
        let told = context.data.told();
        findings.stages.retain(|stage| stage.experiments < told);
        if model.evidence() != Evidence::None {
            findings.stages.push(Stage::of(&model, format!("{told} runs, proved"), told));
        }
        model
    }

    fn limit(&self, missed: &[f64]) -> Option<Limit> {
        let learned = self.latest.learned.as_ref().ok()?;
        let missed = learned.hull.holds(missed, 0.0);
        let among_runs = missed.iter().filter(|is| **is).count();
        Some(if learned.fit.equilibrium.len() > roa_verify::BOXED_STATES {
            Limit::States
        } else if 2 * among_runs < missed.len() {
            Limit::Unvisited
        } else {
            Limit::Uncertainty
        })
    }
}

/// The name of the run to look at first.
fn worst_fitted(context: &Context, learned: &LearnedPlant) -> String {
    let misfits = learned.fit.used.iter().zip(&learned.fit.identified.misfits);
    let worst = misfits.max_by(|a, b| a.1.total_cmp(b.1));
    worst.map(|(&run, _)| context.data.name(run).to_owned()).unwrap_or_default()
}

/// Whether no measurement could show a state to be in the region: it is within one deviation each way.
fn is_lost_in_noise(model: &Model, noise: &[f64]) -> bool {
    model.extent().bounds.iter().zip(noise).all(|([low, high], noise)| high - low < 2.0 * noise)
}

impl Cautious {
    fn has_converged(&self, context: &Context, learned: &LearnedPlant) -> bool {
        let [.., before, _, now] = self.history[..] else { return false };
        let stalled = now[0] > 0.0
            && (0..2).all(|measure| now[measure] < (1.0 + LEAST_GAIN) * before[measure]);
        let starts: Vec<f64> =
            context.data.newest().flat_map(|(run, _)| run.smooth.start()).copied().collect();
        stalled && learned.is_known_to(ENOUGH_PRECISION, &starts)
    }

    /// Adds the logs left out, the noise, the equations and the predictions to `findings`.
    fn describe_field(&self, context: &Context, learned: &LearnedPlant, audit: &Audit, findings: &mut Findings) {
        for &run in &learned.fit.outliers {
            findings.notes.push(format!(
                "{} does not fit the other runs, and was left out of the fit. Check its units, and that it is of the same system.",
                context.data.name(run)
            ));
        }
        for (reported, &noise) in findings.noise.iter_mut().zip(&learned.fit.identified.noise) {
            *reported = reported.map(|_| noise);
        }
        findings.equations =
            learned.fit.identified.equations(&context.space.names()).unwrap_or_default();
        findings.held_out.clone_from(&self.latest.held_out);
        if findings.held_out.is_empty() {
            findings.held_out.extend(held_out::of_one_left_out(context, learned, audit));
        }
    }
}

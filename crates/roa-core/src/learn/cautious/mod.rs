//! The default method: few, safe experiments, and a region that allows for what is still unknown.

mod belief;
mod claim;
mod design;
mod ending;
mod fit;
mod held_out;
mod hull;
mod opening;

use super::{Context, Start, Strategy};
use crate::evidence::Region;
use crate::{Cause, Dynamics, Evidence, Findings, Limit, Model, Stage, Stop};
use belief::Belief;
use claim::Claimant;
use design::Design;
use fit::Fit;

/// Each stage adds this share of the runs so far, so the number of fits grows only with their logarithm.
const STAGE_GROWTH: f64 = 0.25;
/// Learning ends when two stages together add less than this share to the region and to the data's reach,
const LEAST_GAIN: f64 = 0.005;
/// and the field's doubt over the data is below this share of its size.
const ENOUGH_PRECISION: f64 = 0.005;
/// The fit after which a run starts at the equilibrium itself, if none has come that far.
const CENTRE_FIT: usize = 3;

#[derive(Default)]
pub(super) struct Cautious {
    fit: Fit,
    /// The region's volume and the data's reach after each fit.
    history: Vec<[f64; 2]>,
}

impl Strategy for Cautious {
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop> {
        self.fit.refresh(context);
        let dimension = context.space.dimension();
        let returned = context.data.runs().filter(|(_, verdict)| !verdict.is_lost()).count();
        let Some(belief) = self.fit.belief.as_ref().ok().filter(|_| returned > dimension + 1)
        else {
            return opening::starts(context);
        };
        if self.has_converged(context, belief) {
            return Err(Stop::Converged);
        }
        context.report("choosing starts");
        let count =
            dimension.max(2).max((STAGE_GROWTH * context.data.told() as f64).ceil() as usize);
        // A last stage of a few runs would cost a fit and teach little.
        let count = if room < count + count / 3 { room } else { count };
        let mut starts =
            Design::new(context, belief).map_or(Vec::new(), |design| design.starts(count));
        if starts.is_empty() {
            return opening::starts(context);
        }
        // Short runs never get all the way in, unless one starts there.
        if self.history.len() == CENTRE_FIT && !Claimant::new(context, belief, &self.fit).arrives()
        {
            starts[0] = Start { state: belief.equilibrium.clone(), risk: None };
            context.settings.restrict(&mut starts[0].state);
        }
        Ok(starts)
    }

    fn update(&mut self, context: &Context) -> Option<Stage> {
        let told = context.data.told();
        // Runs added one at a time are replayed in the usual stages.
        if (told as f64) < (1.0 + STAGE_GROWTH) * self.fit.told as f64
            || context.observer.cancelled()
        {
            return None;
        }
        self.fit.refresh(context);
        let belief =
            self.fit.belief.as_ref().ok().filter(|_| context.settings.protocol.is_some())?;
        context.report("sketching the region");
        let stage = Claimant::new(context, belief, &self.fit).sketch().map(|found| {
            let region = Some(Region::sampled(found.lyapunov, found.level));
            let model = Model::new(context.space, &belief.equilibrium, Dynamics::Unknown, region);
            Stage::of(&model, format!("{told} runs"), told)
        });
        self.history.push([stage.as_ref().map_or(0.0, |stage| stage.volume), belief.hull.radius()]);
        stage
    }

    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model {
        self.fit.refresh(context);
        let belief = match &self.fit.belief {
            Ok(belief) => belief,
            Err(error) => {
                findings.cause = Some(Cause::NoField(error.clone()));
                return Model::new(context.space, context.data.rest(), Dynamics::Unknown, None);
            }
        };
        self.describe_field(context, belief, findings);
        let dynamics = Dynamics::Expansion(belief.identified.field.clone());
        if let Some(meant) = belief.rival(context.space) {
            findings.stages.clear();
            findings.cause = Some(Cause::RestsElsewhere(belief.equilibrium.clone()));
            return Model::new(context.space, &meant, dynamics, None);
        }
        let region = Claimant::new(context, belief, &self.fit).region(findings);
        let region = region.map_err(|cause| findings.cause = Some(cause)).ok();
        let mut model = Model::new(context.space, &belief.equilibrium, dynamics, region);
        if model.evidence() != Evidence::None && is_lost_in_noise(&model, context.data.noise()) {
            findings.cause = Some(Cause::LostInNoise(self.worst_fitted(context, belief)));
            model = model.with(&belief.equilibrium, None);
        }
        let told = context.data.told();
        findings.stages.retain(|stage| stage.experiments < told);
        if model.evidence() != Evidence::None {
            findings.stages.push(Stage::of(&model, format!("{told} runs, proved"), told));
        }
        model
    }

    fn limit(&self, missed: &[f64]) -> Option<Limit> {
        let belief = self.fit.belief.as_ref().ok()?;
        let missed = missed.chunks_exact(belief.equilibrium.len());
        let among_runs = missed.clone().filter(|state| belief.hull.holds(state, 0.0)).count();
        Some(if belief.equilibrium.len() > roa_verify::BOXED_STATES {
            Limit::States
        } else if 2 * among_runs < missed.len() {
            Limit::Unvisited
        } else {
            Limit::Uncertainty
        })
    }
}

/// Whether no measurement could show a state to be in the region.
fn is_lost_in_noise(model: &Model, noise: &[f64]) -> bool {
    model.extent().bounds.iter().zip(noise).all(|([low, high], noise)| high - low < 2.0 * noise)
}

impl Cautious {
    fn has_converged(&self, context: &Context, belief: &Belief) -> bool {
        let [.., before, _, now] = self.history[..] else { return false };
        let stalled = now[0] > 0.0
            && (0..2).all(|measure| now[measure] < (1.0 + LEAST_GAIN) * before[measure]);
        let starts: Vec<f64> =
            context.data.newest().flat_map(|(record, _)| record.smooth.start()).copied().collect();
        stalled && belief.is_known_to(ENOUGH_PRECISION, &starts)
    }

    /// The name of the run to look at first.
    fn worst_fitted(&self, context: &Context, belief: &Belief) -> String {
        let misfits = self.fit.records(context).into_iter().zip(&belief.identified.misfits);
        misfits
            .max_by(|a, b| a.1.total_cmp(b.1))
            .map(|(record, _)| record.name.clone())
            .unwrap_or_default()
    }

    /// Adds the logs left out, the noise, the equations and the predictions to `findings`.
    fn describe_field(&self, context: &Context, belief: &Belief, findings: &mut Findings) {
        for &index in &self.fit.strangers {
            findings.notes.push(format!(
                "{} does not fit the other runs, and was left out of the fit. Check its units, and that it is of the same system.",
                findings.runs[index].name
            ));
        }
        for (reported, &noise) in findings.noise.iter_mut().zip(&belief.identified.noise) {
            *reported = reported.map(|_| noise);
        }
        findings.equations =
            belief.identified.field.equations(&context.space.names()).unwrap_or_default();
        findings.held_out.clone_from(&self.fit.held_out);
        if findings.held_out.is_empty() {
            findings.held_out.extend(held_out::of_one_left_out(
                context,
                belief,
                &self.fit.records(context),
            ));
        }
    }
}

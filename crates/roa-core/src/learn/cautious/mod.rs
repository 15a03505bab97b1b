//! The default method: few, safe experiments, and a region that allows for what is still unknown.

mod belief;
mod claim;
mod design;
mod ending;
mod held_out;
mod hull;
mod opening;

use super::record::Record;
use super::{Context, Start, Strategy};
use crate::evidence::Region;
use crate::statistics::median;
use crate::{Dynamics, Evidence, Findings, HeldOut, Model, Stage, Stop, Verdict};
use belief::Belief;
use claim::Claimant;
use design::Design;
use roa_ode::IdentifyError;

/// Each stage adds this share of the runs so far, so the number of fits grows only with their logarithm.
const STAGE_GROWTH: f64 = 0.25;
/// Learning ends when two stages together add less than this share to the region and to the data's reach,
const LEAST_GAIN: f64 = 0.005;
/// and the field's doubt over the data is below this share of its size.
const ENOUGH_PRECISION: f64 = 0.005;
/// A log with this many times the others' residuals is of another system, or in other units.
const MISFIT: f64 = 3.0;
/// The most runs whose predictions are shown.
const SHOWN: usize = 3;

pub(super) struct Cautious {
    belief: Result<Belief, IdentifyError>,
    /// The runs told when it was fitted.
    fitted: usize,
    /// The logs that were left out because they do not fit the others.
    strangers: Vec<usize>,
    held_out: Vec<HeldOut>,
    /// The region's volume and the data's reach after each fit.
    history: Vec<[f64; 2]>,
}

impl Default for Cautious {
    fn default() -> Self {
        Self {
            belief: Err(IdentifyError::NoMotion),
            fitted: 0,
            strangers: Vec::new(),
            held_out: Vec::new(),
            history: Vec::new(),
        }
    }
}

impl Strategy for Cautious {
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop> {
        self.refit(context);
        let dimension = context.space.dimension();
        let returned = context.data.runs().filter(|(_, verdict)| !verdict.is_lost()).count();
        let Some(belief) = self.belief.as_ref().ok().filter(|_| returned > dimension + 1) else {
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
        if self.history.len() == 3
            && !Claimant::new(context, belief, &self.records(context)).arrives()
        {
            starts[0].state.clone_from(&belief.equilibrium);
            context.settings.restrict(&mut starts[0].state);
            starts[0].risk = None;
        }
        Ok(starts)
    }

    fn update(&mut self, context: &Context) -> Option<Stage> {
        // Runs added one at a time are replayed in the usual stages.
        if (context.data.told() as f64) < (1.0 + STAGE_GROWTH) * self.fitted as f64
            || context.observer.cancelled()
        {
            return None;
        }
        self.refit(context);
        let belief = self.belief.as_ref().ok().filter(|_| context.settings.protocol.is_some())?;
        context.report("sketching the region");
        let sketch = Claimant::new(context, belief, &self.records(context)).sketch();
        let region = sketch.map(|found| Region {
            evidence: Evidence::Sampled,
            lyapunov: found.lyapunov,
            level: found.level,
            target_level: None,
            core: None,
        });
        let told = context.data.told();
        let stage = region.map(|region| {
            Stage::of(
                &Model::new(context.space, &belief.equilibrium, Dynamics::Unknown, Some(region)),
                format!("{told} runs"),
                told,
            )
        });
        self.history.push([stage.as_ref().map_or(0.0, |stage| stage.volume), belief.hull.radius()]);
        stage
    }

    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model {
        self.refit(context);
        let belief = match &self.belief {
            Ok(belief) => belief,
            Err(error) => {
                findings.reason = Some(format!("There is no field, and so no region: {error}."));
                return Model::new(context.space, context.data.rest(), Dynamics::Unknown, None);
            }
        };
        let records = self.records(context);
        for (record, _) in
            context.data.runs().filter(|(record, _)| self.strangers.contains(&record.index))
        {
            findings.notes.push(format!("{} does not fit the other runs, and was left out of the fit. Check its units, and that it is of the same system.", record.name));
        }
        findings
            .noise
            .iter_mut()
            .zip(&belief.identified.noise)
            .for_each(|(reported, &noise)| *reported = reported.map(|_| noise));
        findings.equations =
            belief.identified.field.equations(&context.space.names()).unwrap_or_default();
        findings.held_out = if self.held_out.is_empty() {
            leave_one_out(context, belief, &records)
        } else {
            self.held_out.clone()
        };

        if let Some(meant) = belief.rival(context.space) {
            findings.stages.clear();
            findings.reason = Some(format!(
                "Runs leave the equilibrium at the guess, and come to rest at {:.4?} instead. Give that as `equilibrium` to learn its region.",
                belief.equilibrium
            ));
            return Model::new(
                context.space,
                &meant,
                Dynamics::Expansion(belief.identified.field.clone()),
                None,
            );
        }
        let region = Claimant::new(context, belief, &records)
            .region(findings)
            .map_err(|reason| findings.reason = Some(reason))
            .ok();
        let model = Model::new(
            context.space,
            &belief.equilibrium,
            Dynamics::Expansion(belief.identified.field.clone()),
            region,
        );
        let told = context.data.told();
        findings.stages.retain(|stage| stage.experiments < told);
        findings.stages.extend(
            (model.evidence() != Evidence::None)
                .then(|| Stage::of(&model, format!("{told} runs, proved"), told)),
        );
        model
    }
}

impl Cautious {
    /// The runs that the field is fitted to.
    fn records<'a>(&self, context: &Context<'a>) -> Vec<&'a Record> {
        context
            .data
            .runs()
            .map(|(record, _)| record)
            .filter(|record| !self.strangers.contains(&record.index))
            .collect()
    }

    /// Brings the belief up to date, having first tested the old one on the new runs.
    fn refit(&mut self, context: &Context) {
        if self.fitted == context.data.told() {
            return;
        }
        context.report("fitting the field");
        if let Ok(belief) = &self.belief {
            let unseen = context.data.runs().filter(|(record, verdict)| {
                record.index >= self.fitted && *verdict != Verdict::Escaped
            });
            self.held_out = unseen
                .filter_map(|(record, _)| held_out::predict(belief, record))
                .take(SHOWN)
                .collect();
        }
        self.fitted = context.data.told();
        self.strangers.clear();
        let records = self.records(context);
        self.belief = Belief::fit(context, &records, self.belief.as_ref().ok());
        if let Ok(belief) = &self.belief
            && records.len() >= 3
        {
            // Wide swings fit worse than small ones, so a stranger must stand out for its size too.
            let misfits = &belief.identified.misfits;
            let sizes = records.iter().map(|record| {
                super::verdict::distance_from(
                    &belief.domain,
                    record.smooth.states(),
                    &belief.equilibrium,
                )
            });
            let relative: Vec<f64> =
                misfits.iter().zip(sizes).map(|(misfit, size)| misfit / size).collect();
            let (limit, relative_limit) =
                (MISFIT * median(misfits.clone()).max(0.5), MISFIT * median(relative.clone()));
            let stands_out = |at: usize| misfits[at] > limit && relative[at] > relative_limit;
            let strangers = records
                .iter()
                .enumerate()
                .filter(|(at, record)| record.request.is_none() && stands_out(*at));
            self.strangers = strangers.map(|(_, record)| record.index).collect();
        }
        if !self.strangers.is_empty() {
            self.belief = Belief::fit(context, &self.records(context), None);
        }
    }

    fn has_converged(&self, context: &Context, belief: &Belief) -> bool {
        let [.., before, _, now] = self.history[..] else { return false };
        let stalled = now[0] > 0.0
            && (0..2).all(|measure| now[measure] < (1.0 + LEAST_GAIN) * before[measure]);
        let starts: Vec<f64> =
            context.data.newest().flat_map(|(record, _)| record.smooth.start()).copied().collect();
        let dimension = belief.scales.len();
        let (rates, spreads) = (
            roa_sim::Field::rates(&belief.field, &starts),
            belief.identified.doubt.spreads(&starts, 1.0),
        );
        let scaled = |squares: &dyn Fn(usize) -> f64| {
            (0..starts.len())
                .map(|at| squares(at) / belief.scales[at % dimension].powi(2))
                .sum::<f64>()
        };
        stalled
            && scaled(&|at| spreads[at * dimension + at % dimension])
                < ENOUGH_PRECISION.powi(2) * scaled(&|at| rates[at].powi(2))
    }
}

/// The prediction of the run of middling size by a field fitted to the others.
fn leave_one_out(context: &Context, belief: &Belief, records: &[&Record]) -> Vec<HeldOut> {
    let mut others = records.to_vec();
    let size = |record: &Record| {
        super::verdict::distance_from(&belief.domain, record.smooth.states(), &belief.equilibrium)
    };
    others.sort_by(|a, b| size(b).total_cmp(&size(a)));
    if others.len() < 2 || context.observer.cancelled() {
        return Vec::new();
    }
    context.report("testing on a run left out");
    let left_out = others.remove(others.len() / 2);
    Belief::fit(context, &others, None)
        .ok()
        .and_then(|without| held_out::predict(&without, left_out))
        .into_iter()
        .collect()
}

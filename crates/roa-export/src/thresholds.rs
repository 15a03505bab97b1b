//! The box and the levels that `inside` tests, pulled in to allow for rounding.

use crate::{ExportError, Precision};
use roa_core::Model;
use roa_expr::{Function, Graph};
use roa_report::{percent, significant};
use roa_verify::{Bound, Lyapunov, rounding_margin};

/// Unwrapping an angle loses more the more turns it has made, so each of these has its own level.
const TURNS: [[f64; 4]; 2] = [[0.0, 16.0, 4096.0, 1_048_576.0], [0.0, 2.0, 32.0, 512.0]];
/// The share of a period by which the proof lets the true period differ from the stored one, doubled.
const PERIOD_DOUBT: f64 = 1.0 / (1u64 << 43) as f64;
/// The share of its width by which the box exceeds the region as sampled, on each side. Sampling
/// a ball of 32 states misses about this much of it.
const ROOM: f64 = 0.25;
/// A margin above this share of the level shrinks the region enough to mention.
const NOTABLE: f64 = 1e-3;

/// The level for states that are at most some whole turns from the ranges.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tier {
    pub turns: f64,
    pub level: f64,
}

pub(crate) struct Thresholds {
    precision: Precision,
    /// The lowest and highest value that each wrapped state may have.
    pub ranges: Vec<[f64; 2]>,
    /// By rising turns. There are none without a region.
    pub tiers: Vec<Tier>,
    /// A bound on the error of V in the region, for a state that needs no wrapping.
    pub margin: f64,
}

impl Thresholds {
    /// `value` is V as the generated code computes it.
    pub fn new(model: &Model, value: &Function, precision: Precision) -> Result<Self, ExportError> {
        let turns =
            &precision.pick(TURNS[0], TURNS[1])[..if model.space().has_period() { 4 } else { 1 }];
        let spans = roa_report::spans(model);
        let slack = wrapping_errors(model, turns[turns.len() - 1], precision);
        let (mut ranges, mut bounds) = (Vec::new(), Vec::new());
        for (state, (axis, slack)) in model.domain().axes().iter().zip(&slack).enumerate() {
            // V can be vast in a corner of the ranges, and its rounding with it. Any smaller box is
            // sound, since `inside` tests the box too.
            let span = spans.as_ref().and_then(|spans| spans.get(state));
            let near = span
                .filter(|[low, high]| low < high)
                .map(|&[low, high]| [low - ROOM * (high - low), high + ROOM * (high - low)]);
            let [low, high] = near.unwrap_or([axis.low, axis.high]);
            let [low, high] = [low.max(axis.low), high.min(axis.high)];
            // A full turn has no faces, so its seam must not cut a sliver from the region.
            let inset = if axis.periodic { -2.0 * slack } else { *slack };
            ranges.push([precision.above(low + inset), precision.below(high - inset)]);
            bounds.push(Bound {
                low: low - 4.0 * slack,
                high: high + 4.0 * slack,
                periodic: false,
            });
        }
        if spans.is_none() {
            // V is then the squared distance in half-ranges, and only the self-test needs its error.
            let margin = margin(value, &bounds, 1.0, precision)?;
            return Ok(Self { precision, ranges, tiers: Vec::new(), margin });
        }

        // The first margin makes the model's own arithmetic agree that the state is inside.
        let own = margin(model.value_function(), &bounds, model.level(), Precision::Double)?;
        let level = model.level() - own;
        let bottom = model.values(model.equilibrium())[0];
        let mut tiers = Vec::new();
        for &turns in turns {
            let blurred = blur(value, &wrapping_errors(model, turns, precision), precision);
            match margin(&blurred, &bounds, level, precision) {
                Ok(margin) if bottom + margin < level - margin => {
                    tiers.push(Tier { turns, level: precision.round(level - margin) });
                }
                _ if turns > 0.0 => break,
                margin => return Err(precision.refuse(too_coarse(model, &bounds, margin?))),
            }
        }
        Ok(Self { precision, ranges, margin: model.level() - tiers[0].level, tiers })
    }

    pub fn level(&self) -> Option<f64> {
        self.tiers.first().map(|tier| tier.level)
    }

    /// For each state, a size beyond which it is outside, and up to which wrapping it is defined.
    pub fn reaches(&self, model: &Model) -> Vec<f64> {
        let turns = self.tiers.last().map_or(0.0, |tier| tier.turns) + 1.0;
        let states = model.space().states().iter().zip(&self.ranges);
        let reach = |[low, high]: [f64; 2], period: f64| low.abs().max(high.abs()) + turns * period;
        states.map(|(state, range)| reach(*range, state.period.unwrap_or(0.0))).collect()
    }

    pub fn notes(&self, model: &Model) -> Vec<String> {
        let Some(last) = self.tiers.last() else {
            return vec!["There is no region, so `inside` is false for every state.".to_owned()];
        };
        let mut notes = Vec::new();
        let share = self.margin / (model.level() - model.values(model.equilibrium())[0]);
        if share > NOTABLE {
            let (precision, share) = (self.precision.word(), percent(share));
            notes.push(format!("Rounding in {precision} precision lowers the level by {share}."));
        }
        if model.space().has_period() {
            notes.push(format!(
                "A periodic state more than {} turns from its range is outside: wrap it as it is measured.",
                last.turns
            ));
        }
        notes
    }
}

fn margin(
    value: &Function,
    bounds: &[Bound],
    level: f64,
    precision: Precision,
) -> Result<f64, ExportError> {
    let arithmetic = precision.pick(roa_verify::Precision::Double, roa_verify::Precision::Single);
    rounding_margin(&Lyapunov::Function(value.clone()), bounds, level, arithmetic)
        .map_err(|reason| precision.refuse(format!("V may overflow or be undefined ({reason})")))
}

/// For each state, a bound on the error of `x - period * k` when |k| <= `turns`.
fn wrapping_errors(model: &Model, turns: f64, precision: Precision) -> Vec<f64> {
    // The state, the period, the product and the difference are each rounded once.
    let share = if turns > 0.0 { 4.0 * precision.unit() + PERIOD_DOUBT } else { 0.0 };
    let pairs = model.space().states().iter().zip(model.domain().middle());
    let error = |period: f64, middle: f64| share * (middle.abs() + (turns + 1.0) * period);
    pairs.map(|(state, middle)| state.period.map_or(0.0, |period| error(period, middle))).collect()
}

/// The same real function, whose rounding includes these errors in its inputs: each input has a
/// number added and taken away that is large enough to be rounded by as much.
fn blur(value: &Function, errors: &[f64], precision: Precision) -> Function {
    let graph = Graph::new(value.inputs());
    let offsets = errors.iter().map(|error| 2.0 * error / precision.unit());
    let inputs = graph.inputs().into_iter().zip(offsets).map(|(x, offset)| x + offset - offset);
    graph.function(&graph.call(value, &inputs.collect::<Vec<_>>()))
}

/// Says that the margin leaves nothing, and names the state with the largest offset.
fn too_coarse(model: &Model, bounds: &[Bound], margin: f64) -> String {
    let offset = |bound: &Bound| bound.low.abs().max(bound.high.abs()) / (bound.high - bound.low);
    let states = model.space().states().iter().zip(bounds);
    let worst = states.max_by(|a, b| offset(a.1).total_cmp(&offset(b.1)));
    let culprit = worst.filter(|(_, bound)| offset(bound) > 100.0).map(|(state, bound)| {
        let [at, width] = [bound.low, bound.high - bound.low].map(|x| significant(x, 3));
        format!(", since the state `{}` is near {at} and varies by less than {width}", state.name)
    });
    format!(
        "rounding could change V by {} against a level of {}, which leaves no region{}",
        significant(margin, 3),
        significant(model.level(), 3),
        culprit.unwrap_or_default()
    )
}

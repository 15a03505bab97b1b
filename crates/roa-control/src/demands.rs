//! What training asks of a policy and its region, and how badly they fail it at a point.

use crate::Trim;
use crate::design::Design;
use crate::variables::Variables;
use roa_expr::{Function, Graph, Term};
use roa_sim::condition::change;

/// The share of each half-range that the region keeps clear of.
const CLEARANCE: f64 = 0.02;
/// A leaning region reaches at most this many times as far as the ranges, so that enough of it is within.
const OVERHANG: f64 = 2.5;
/// The width over which a state stops counting towards the volume, as a share of the way to a face.
const BLUR: f64 = 0.04;
/// How fast a demand fades with the square of the distance from where it holds. Any faster, and climbers fall off the ridge.
const FADE: f64 = 30.0;
/// No input saturates in the innermost quarter of the radius. Any steeper is a switch, not a control law.
const STEEPNESS: f64 = 4.0;
/// Brings an excess of range or of gain to the scale of the slopes that measure decrease.
const EXCESS_WEIGHT: f64 = 0.3;

/// What a design must achieve everywhere in its region.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demands {
    /// The slope at which the flow crosses each level set and each face inwards. It is what a proof lives on.
    pub slack: f64,
    /// The least rate at which |z| falls.
    pub decay: f64,
    /// A speed, over |z|, below which the slack is not relaxed any further.
    pub pace: f64,
    /// Whether the ranges may cut the region off where the flow enters them.
    pub leans: bool,
}

impl Demands {
    /// The function from z, a task and the weights to a number that is negative where the demands are met.
    pub fn violation(&self, trim: &Trim, design: &Design) -> Option<Function> {
        let states = trim.states();
        let graph = Graph::new(2 * states + 3 + design.weights().len());
        let all = graph.inputs();
        let (point, kind, face) =
            (&all[..states], &all[states..][..3], &all[states + 3..][..states]);
        let variables = Variables::new(&graph, design, &all[2 * states + 3..])?;
        let (offsets, passed) = variables.offsets(point);
        let state: Vec<_> = offsets.iter().zip(&trim.equilibrium).map(|(&d, &x)| d + x).collect();
        let pushes = variables.pushes(trim, &state);
        let inputs = trim.inputs.iter().enumerate().map(|(index, input)| {
            input.clip(&graph, pushes[index] * trim.rooms[index] + trim.values[index])
        });
        let rates = graph.call(trim.rates(), &state.into_iter().chain(inputs).collect::<Vec<_>>());

        let (motion, size) = (variables.motion(&passed, &rates), graph.inner(point, point));
        let radial = change(&graph, point, &motion) / size;
        let sideways = graph.inner(&motion, &motion) / size - radial.square();
        let rise = (radial + self.decay) / (sideways + self.pace.powi(2)).sqrt() + self.slack;

        let steepest = pushes.iter().map(|push| push.abs()).reduce(Term::max)?;
        let farthest = farthest(trim, &offsets)?;
        let allowed = if self.leans { OVERHANG } else { 1.0 - CLEARANCE };
        let excess = (steepest / (size.sqrt() * STEEPNESS)).max(farthest / allowed) - 1.0;

        // Away from its face that demand fades, as do both past any face.
        let fade = |gap| graph.constant(0.0).max(gap).square() * FADE;
        let beyond = fade(farthest - 1.0);
        let outward = change(&graph, face, &rates);
        let angle = outward / (outward.square() + (2.0 * self.pace).powi(2)).sqrt();
        let leak = angle + self.slack - fade(1.0 - graph.inner(face, &offsets)) - beyond;
        let violations = [rise - beyond, excess * EXCESS_WEIGHT, leak];
        Some(graph.function(&[graph.inner(kind, &violations)]))
    }
}

/// The function from z and the weights to 1 within the ranges and 0 outside, blurred.
pub(crate) fn presence(trim: &Trim, design: &Design) -> Option<Function> {
    let graph = Graph::new(trim.states() + design.weights().len());
    let all = graph.inputs();
    let (point, weights) = all.split_at(trim.states());
    let farthest = farthest(trim, &Variables::new(&graph, design, weights)?.offsets(point).0)?;
    Some(graph.function(&[0.5 + 0.5 * ((1.0 - farthest) / (2.0 * BLUR)).tanh()]))
}

/// The largest share of the way from the equilibrium to a face that `offsets` go.
fn farthest<'g>(trim: &Trim, offsets: &[Term<'g>]) -> Option<Term<'g>> {
    let sides = trim.domain().axes().iter().zip(&trim.equilibrium).zip(offsets);
    let ways = sides
        .flat_map(|((axis, centre), &part)| [axis.low, axis.high].map(|end| part / (end - centre)));
    ways.reduce(Term::max)
}

/// One kind of demand. Each has its own counterexamples, since the nearest to failing would hide the others.
pub(crate) enum Task {
    Decrease,
    /// The flow enters through one end of one range.
    Face {
        state: usize,
        upper: bool,
    },
    /// The gain and the region's reach.
    Bounds,
}

impl Task {
    /// As inputs of the violation: a weight on each kind, and the gradient of the way to the face.
    pub fn encoded(&self, trim: &Trim) -> Vec<f64> {
        let mut numbers = vec![0.0; 3 + trim.states()];
        match *self {
            Self::Decrease => numbers[0] = 1.0,
            Self::Bounds => numbers[1] = 1.0,
            Self::Face { state, upper } => {
                let axis = trim.domain().axes()[state];
                let end = if upper { axis.high } else { axis.low };
                (numbers[2], numbers[3 + state]) = (1.0, (end - trim.equilibrium[state]).recip());
            }
        }
        numbers
    }
}

//! A policy together with a region for it, and how badly they fail at a point.
//!
//! The region is the image of the unit ball: x = x* + R T φ(z). R and T are triangular, and φ is a
//! chain of bends, each of which shifts half of the coordinates by a network of the others. Bends
//! keep volume, so the volume is that of R T, and uniform z are uniform states however thin or
//! curved the region is. |z|² is its Lyapunov function.

use crate::Policy;
use crate::Trim;
use crate::demands::Demands;
use crate::layers::{Layers, Triangle, Weights, apply, pick};
use crate::lqr::Regulator;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use roa_expr::{Function, Graph, Term};
use roa_math::Matrix;
use roa_nn::Network;
use roa_sim::Ellipsoid;
use roa_sim::condition::change;
use roa_verify::{Bend, Frame};
use std::ops::Range;

/// The hidden units of a bend. Few, so that the shape stays smooth.
const BEND_WIDTH: usize = 8;
/// The share of each half-range that the region keeps clear of.
const CLEARANCE: f64 = 0.02;
/// A leaning region reaches at most this many times as far as the ranges, so that enough of it is within.
const OVERHANG: f64 = 2.5;
/// The width over which a state stops counting towards the volume, as a share of the way to a face.
const BLUR: f64 = 0.04;
/// How fast a demand fades with the square of the distance from where it holds. Any faster, and critics fall off the ridge.
const FADE: f64 = 30.0;
/// Brings an excess of range or of gain to the scale of the slopes that measure decrease.
const EXCESS_WEIGHT: f64 = 0.3;

#[derive(Clone)]
pub(crate) struct Design {
    /// R.
    root: Matrix,
    /// The rows of T from the diagonal on, which is logarithmic; the gain; the policy's network; the bends.
    pub weights: Vec<f64>,
    states: usize,
    inputs: usize,
    features: usize,
    hidden: usize,
    bends: usize,
}

impl Design {
    /// The regulator, with the ellipsoid in which it is linear.
    pub fn new(trim: &Trim, regulator: &Regulator) -> Option<Self> {
        let (states, inputs) = (trim.states(), trim.inputs.len());
        let root = regulator.shape.matrix().cholesky()?.inverse_root();
        let root = root.scaled(regulator.linear_level(trim).sqrt());
        let gain = &regulator.gain * &root;
        let mut weights = vec![0.0; states * (states + 1) / 2];
        for (input, &room) in trim.rooms.iter().enumerate() {
            weights.extend(
                gain.row(input).iter().map(|gain| if room > 0.0 { gain / room } else { 0.0 }),
            );
        }
        let features = trim.embedding(true).width();
        Some(Self { root, weights, states, inputs, features, hidden: 0, bends: 0 })
    }

    /// The same linear policy, with its region's radius times `factor`.
    pub fn shrink(&mut self, factor: f64) {
        let gain = self.gain();
        self.root = self.root.scaled(factor);
        self.weights[gain].iter_mut().for_each(|gain| *gain *= factor);
    }

    /// The same linear design, with a network of `hidden` units and `bends` that do nothing yet.
    pub fn enriched(&self, hidden: usize, bends: usize, rng: &mut StdRng) -> Self {
        let mut design =
            Self { hidden, bends: if self.states > 1 { bends } else { 0 }, ..self.clone() };
        let bend_sizes = (0..design.bends).map(|bend| {
            let (kept, moved) = self.halves(bend);
            [kept.len(), BEND_WIDTH, moved.len()]
        });
        for [inputs, units, outputs] in
            [[self.features, hidden, self.inputs]].into_iter().chain(bend_sizes)
        {
            let spread = 2.0 * (self.states as f64 / inputs as f64).sqrt();
            for _ in 0..units {
                design.weights.extend((0..inputs).map(|_| rng.random_range(-spread..spread)));
                design.weights.push(rng.random_range(-1.0..1.0));
            }
            design.weights.extend(vec![0.0; units * outputs]);
        }
        design
    }

    /// Where the logarithms of T's diagonal are. Their sum is that of the volume.
    pub fn diagonal(&self) -> impl Iterator<Item = usize> + use<> {
        let states = self.states;
        (0..states).map(move |row| row * (2 * states + 1 - row) / 2)
    }

    /// Where the weights of the networks are.
    pub fn networks(&self) -> Range<usize> {
        self.gain().end..self.weights.len()
    }

    fn gain(&self) -> Range<usize> {
        let first = self.states * (self.states + 1) / 2;
        first..first + self.inputs * self.states
    }

    /// The coordinates that a bend reads, and those that it shifts.
    fn halves(&self, bend: usize) -> (Vec<usize>, Vec<usize>) {
        let run = if self.states > 2 { 1 + bend / 2 % 2 } else { 1 };
        (0..self.states).partition(|state| (state / run + bend).is_multiple_of(2))
    }

    /// Moves T into R, so that the next steps are again taken in a round region.
    pub fn settle(&mut self) {
        let starts: Vec<usize> = self.diagonal().collect();
        let tilt = Matrix::from_fn(self.states, self.states, |i, j| match j.checked_sub(i) {
            None => 0.0,
            Some(0) => self.weights[starts[i]].exp(),
            Some(past) => self.weights[starts[i] + past],
        });
        self.root = &self.root * &tilt;
        let end = self.gain().start;
        self.weights[..end].fill(0.0);
    }

    /// The function from z, a task and the weights to a number that is negative where the demands are met.
    pub fn violation(&self, trim: &Trim, demands: &Demands) -> Option<Function> {
        let (graph, states) = (Graph::new(2 * self.states + 3 + self.weights.len()), self.states);
        let all = graph.inputs();
        let (point, kind, face) =
            (&all[..states], &all[states..][..3], &all[states + 3..][..states]);
        let parts = self.parts(&all[2 * states + 3..]);
        let inverse = self.root.solve(&Matrix::identity(states))?;
        let unwind = |vector: &[_]| parts.tilt.solve(&graph, &apply(&graph, &inverse, vector));
        let (offsets, passed) = self.offsets(&graph, &parts, point);
        let state: Vec<_> = offsets.iter().zip(&trim.equilibrium).map(|(&d, &x)| d + x).collect();

        let embedding = trim.embedding(true);
        let mut features = embedding.terms(&graph, &state);
        let sines = features.iter().zip(embedding.scales()).map(|(&sine, &scale)| sine * scale);
        let round = unwind(&sines.collect::<Vec<_>>());
        features[..states].copy_from_slice(&round);
        let rows = parts.gain.chunks(states).zip(parts.network.values(&graph, &features));
        let pushes: Vec<_> = rows.map(|(row, more)| graph.inner(row, &round) + more).collect();
        let inputs = trim.inputs.iter().enumerate().map(|(index, input)| {
            input.clip(&graph, pushes[index] * trim.rooms[index] + trim.values[index])
        });
        let arguments: Vec<_> = state.iter().copied().chain(inputs).collect();
        let rates = graph.call(trim.rates(), &arguments);

        let mut motion = unwind(&rates);
        for (bend, (layers, read)) in parts.bends.iter().zip(&passed).enumerate().rev() {
            let (kept, moved) = self.halves(bend);
            for (&state, shift) in
                moved.iter().zip(layers.along(&graph, read, &pick(&motion, &kept)))
            {
                motion[state] = motion[state] - shift;
            }
        }
        let size = graph.inner(point, point);
        let radial = change(&graph, point, &motion) / size;
        let sideways = graph.inner(&motion, &motion) / size - radial.square();
        let rise =
            (radial + demands.decay) / (sideways + demands.pace.powi(2)).sqrt() + demands.slack;

        let steepest = pushes.iter().map(|push| push.abs()).reduce(Term::max)?;
        let farthest = farthest(trim, &offsets)?;
        let allowed = if demands.leans { OVERHANG } else { 1.0 - CLEARANCE };
        let excess = (steepest / (size.sqrt() * demands.steepness)).max(farthest / allowed) - 1.0;

        // Away from its face that demand fades, as do both past any face.
        let fade = |gap| graph.constant(0.0).max(gap).square() * FADE;
        let beyond = fade(farthest - 1.0);
        let outward = change(&graph, face, &rates);
        let angle = outward / (outward.square() + (2.0 * demands.pace).powi(2)).sqrt();
        let leak = angle + demands.slack - fade(1.0 - graph.inner(face, &offsets)) - beyond;
        let violations = [rise - beyond, excess * EXCESS_WEIGHT, leak];
        Some(graph.function(&[graph.inner(kind, &violations)]))
    }

    /// The function from z and the weights to 1 within the ranges and 0 outside, blurred.
    pub fn presence(&self, trim: &Trim) -> Option<Function> {
        let graph = Graph::new(self.states + self.weights.len());
        let all = graph.inputs();
        let (point, weights) = all.split_at(self.states);
        let (offsets, _) = self.offsets(&graph, &self.parts(weights), point);
        let farthest = farthest(trim, &offsets)?;
        Some(graph.function(&[0.5 + 0.5 * ((1.0 - farthest) / (2.0 * BLUR)).tanh()]))
    }

    /// The ellipsoid that the region is near the equilibrium.
    pub fn shape(&self, trim: &Trim) -> Option<Ellipsoid> {
        let graph = Graph::new(self.states);
        let weights: Vec<_> = self.weights.iter().map(|&value| graph.constant(value)).collect();
        let (offsets, _) = self.offsets(&graph, &self.parts(&weights), &graph.inputs());
        let slopes = graph.function(&offsets).jacobian().values(&vec![0.0; self.states]);
        let inverse =
            Matrix::new(self.states, self.states, slopes).solve(&Matrix::identity(self.states))?;
        Ellipsoid::new(&trim.equilibrium, inverse.transposed_times(&inverse).symmetrised(), 0.0)
    }

    fn parts<'a, 'g>(&self, weights: &'a [Term<'g>]) -> Parts<'a, 'g> {
        let mut weights = Weights(weights);
        Parts {
            tilt: Triangle((0..self.states).map(|row| weights.take(self.states - row)).collect()),
            gain: weights.take(self.inputs * self.states),
            network: weights.layers(self.features, self.hidden, self.inputs),
            bends: ((0..self.bends).map(|bend| self.halves(bend)))
                .map(|(kept, moved)| weights.layers(kept.len(), BEND_WIDTH, moved.len()))
                .collect(),
        }
    }

    /// R T φ(`point`), and what each bend read on the way.
    fn offsets<'g>(
        &self,
        graph: &'g Graph,
        parts: &Parts<'_, 'g>,
        point: &[Term<'g>],
    ) -> (Vec<Term<'g>>, Vec<Vec<Term<'g>>>) {
        let (mut bent, mut passed) = (point.to_vec(), Vec::new());
        for (bend, layers) in parts.bends.iter().enumerate() {
            let (kept, moved) = self.halves(bend);
            let read = pick(&bent, &kept);
            for (&state, shift) in moved.iter().zip(layers.values(graph, &read)) {
                bent[state] = bent[state] + shift;
            }
            passed.push(read);
        }
        (apply(graph, &self.root, &parts.tilt.apply(graph, &bent)), passed)
    }

    /// The coordinates z, once the design has settled.
    pub fn frame(&self, trim: &Trim) -> Option<Frame> {
        let mut weights = self.weights[self.networks()].iter().copied();
        let mut rows = |count, width| -> Vec<Vec<f64>> {
            (0..count).map(|_| weights.by_ref().take(width).collect()).collect()
        };
        rows(self.hidden, self.features + 1 + self.inputs);
        let bends = (0..self.bends).map(|bend| self.halves(bend)).map(|(reads, shifts)| {
            let units = rows(BEND_WIDTH, reads.len() + 1);
            Bend { units, outputs: rows(shifts.len(), BEND_WIDTH), reads, shifts }
        });
        let inverse = self.root.solve(&Matrix::identity(self.states))?;
        Frame::new(&trim.equilibrium, &inverse, bends.collect()).ok()
    }

    /// The policy, once the design has settled.
    pub fn policy(&self, trim: &Trim) -> Option<Policy> {
        let (states, embedding) = (self.states, trim.embedding(true));
        let inverse = self.root.solve(&Matrix::identity(states))?;
        let pushes = Matrix::new(self.inputs, states, self.weights[self.gain()].to_vec());
        let gain = &(&Matrix::diagonal(&trim.rooms) * &pushes) * &inverse;

        let rounding = (&inverse * &Matrix::diagonal(embedding.scales())).transpose();
        let (units, outputs) =
            self.weights[self.networks()].split_at(self.hidden * (self.features + 1));
        let units = units.chunks(self.features + 1);
        let first = units.clone().flat_map(|unit| {
            rounding.apply(&unit[..states]).into_iter().chain(unit[states..self.features].to_vec())
        });
        let second = (0..self.inputs * self.hidden).map(|index| {
            let input = index / self.hidden;
            outputs[index] * trim.rooms[input] / trim.inputs[input].half_width()
        });
        let values = first.chain(units.map(|unit| unit[self.features])).chain(second);
        let widths = [self.features, self.hidden, self.inputs];
        let mut network = Network::new(&widths, &mut StdRng::seed_from_u64(0)).ok();
        for (parameter, value) in network
            .iter_mut()
            .flat_map(Network::parameters_mut)
            .zip(values.chain(std::iter::repeat(0.0)))
        {
            *parameter = value as f32;
        }
        Some(Policy { embedding, network, ..trim.linear_policy(&gain) })
    }
}

/// The weights, by their use.
struct Parts<'a, 'g> {
    tilt: Triangle<'a, 'g>,
    gain: &'a [Term<'g>],
    network: Layers<'a, 'g>,
    bends: Vec<Layers<'a, 'g>>,
}

/// The largest share of the way from the equilibrium to a face that `offsets` go.
fn farthest<'g>(trim: &Trim, offsets: &[Term<'g>]) -> Option<Term<'g>> {
    let sides = trim.domain().axes().iter().zip(&trim.equilibrium).zip(offsets);
    let ways = sides
        .flat_map(|((axis, centre), &part)| [axis.low, axis.high].map(|end| part / (end - centre)));
    ways.reduce(Term::max)
}

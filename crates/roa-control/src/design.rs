//! A policy together with a region for it.
//!
//! The region is the image of the unit ball: x = x* + R φ(z). R is triangular, and φ is a chain of
//! bends, each of which shifts half of the coordinates by a network of the others. Bends keep volume,
//! so the volume is that of R, and uniform z are uniform states however thin or curved the region is.
//! |z|² is its Lyapunov function.

use crate::lqr::Regulator;
use crate::{Policy, Trim};
use rand::rngs::StdRng;
use roa_math::Matrix;
use roa_nn::Network;
use roa_sim::Ellipsoid;
use roa_verify::{Bend, Frame};

/// The hidden units of a bend. Few, so that the shape stays smooth.
const BEND_WIDTH: usize = 8;

#[derive(Clone)]
pub(crate) struct Design {
    /// R.
    pub root: Matrix,
    /// From R⁻¹ times the offset to each input's share of its room, as is the network.
    gain: Matrix,
    pub network: Option<Network>,
    pub bends: Vec<Network>,
}

impl Design {
    /// The regulator, with the ellipsoid in which it is linear.
    pub fn new(trim: &Trim, regulator: &Regulator) -> Self {
        let root = regulator.shape.root().scaled(regulator.linear_level(trim).sqrt());
        let shares: Vec<f64> =
            trim.rooms.iter().map(|&room| if room > 0.0 { room.recip() } else { 0.0 }).collect();
        let gain = &(&Matrix::diagonal(&shares) * &regulator.gain) * &root;
        Self { root, gain, network: None, bends: Vec::new() }
    }

    /// The same linear policy, with its region's radius times `factor`.
    pub fn shrink(&mut self, factor: f64) {
        (self.root, self.gain) = (self.root.scaled(factor), self.gain.scaled(factor));
    }

    /// The same linear design, with a network of `hidden` units and `bends` that do nothing yet.
    pub fn enriched(&self, trim: &Trim, hidden: usize, bends: usize, rng: &mut StdRng) -> Self {
        let mut silent = |widths: [usize; 3]| {
            let mut network = Network::new(&widths, rng).ok()?;
            // A coordinate of the unit ball is about 1 / √states, and a network expects about 1.
            let spread = (4.0 / 3.0 * trim.states() as f32).sqrt();
            network.parameters_mut().iter_mut().for_each(|weight| *weight *= spread);
            network.scale_outputs(&vec![0.0; widths[2]]);
            Some(network)
        };
        let network = silent([trim.embedding(true).width(), hidden, trim.inputs.len()]);
        let bends = (0..bends).map(|bend| halves(trim.states(), bend));
        let bends =
            bends.map_while(|(reads, shifts)| silent([reads.len(), BEND_WIDTH, shifts.len()]));
        Self { network, bends: bends.collect(), ..self.clone() }
    }

    /// What training moves: a triangular T that is to follow R, the gain, and then the networks.
    ///
    /// T is the identity, by its rows from the diagonal on, whose entries there are logarithms.
    pub fn weights(&self) -> Vec<f32> {
        let gain = self.gain.entries().iter().map(|&gain| gain as f32);
        let networks = self.network.iter().chain(&self.bends).flat_map(Network::parameters);
        vec![0.0; self.gain_start()].into_iter().chain(gain).chain(networks.copied()).collect()
    }

    /// Takes on new `weights`. T moves into R, so that the next steps are again taken in a round region.
    pub fn settle(&mut self, weights: &[f32]) {
        let (states, starts) = (self.root.rows(), self.diagonal().collect::<Vec<_>>());
        let tilt = Matrix::from_fn(states, states, |i, j| match j.checked_sub(i) {
            None => 0.0,
            Some(0) => f64::from(weights[starts[i]]).exp(),
            Some(past) => weights[starts[i] + past].into(),
        });
        self.root = &self.root * &tilt;
        let mut rest = weights[self.gain_start()..].iter();
        self.gain.entries_mut().iter_mut().zip(&mut rest).for_each(|(old, &new)| *old = new.into());
        let networks = self.network.iter_mut().chain(&mut self.bends);
        networks.flat_map(Network::parameters_mut).zip(rest).for_each(|(old, &new)| *old = new);
    }

    /// Where the logarithms of T's diagonal are among the weights. Their sum is that of the volume.
    pub fn diagonal(&self) -> impl Iterator<Item = usize> + use<> {
        let states = self.root.rows();
        (0..states).map(move |row| row * (2 * states + 1 - row) / 2)
    }

    /// The number of weights before those of the networks.
    pub fn linear_weights(&self) -> usize {
        self.gain_start() + self.gain.entries().len()
    }

    fn gain_start(&self) -> usize {
        self.root.rows() * (self.root.rows() + 1) / 2
    }

    /// R⁻¹.
    pub fn inverse(&self) -> Option<Matrix> {
        self.root.solve(&Matrix::identity(self.root.rows()))
    }

    /// The coordinates z.
    pub fn frame(&self, trim: &Trim) -> Option<Frame> {
        let bends = self.bends.iter().enumerate().map(|(bend, network)| {
            let (reads, shifts) = halves(trim.states(), bend);
            let units = network.units(0);
            let outputs = network.units(1).into_iter().map(|unit| unit[..BEND_WIDTH].to_vec());
            Bend { reads, shifts, units, outputs: outputs.collect() }
        });
        Frame::new(&trim.equilibrium, &self.inverse()?, bends.collect()).ok()
    }

    /// The ellipsoid that the region is near the equilibrium.
    pub fn shape(&self, trim: &Trim) -> Option<Ellipsoid> {
        let slopes = self.frame(trim)?.forward().jacobian().values(&trim.equilibrium);
        let slopes = Matrix::new(trim.states(), trim.states(), slopes);
        Ellipsoid::new(&trim.equilibrium, slopes.transposed_times(&slopes).symmetrised(), 0.0)
    }

    /// The policy, in the user's units.
    pub fn policy(&self, trim: &Trim) -> Option<Policy> {
        let (embedding, inverse) = (trim.embedding(true), self.inverse()?);
        let gain = &(&Matrix::diagonal(&trim.rooms) * &self.gain) * &inverse;
        let network = self.network.clone().map(|mut network| {
            network.mix_inputs(&(&inverse * &Matrix::diagonal(embedding.scales())));
            let rooms = trim.rooms.iter().zip(trim.inputs);
            let shares = rooms.map(|(room, input)| (room / input.half_width()) as f32);
            network.scale_outputs(&shares.collect::<Vec<_>>());
            network
        });
        Some(Policy { embedding, network, ..trim.linear_policy(&gain) })
    }
}

/// The coordinates that a bend reads, and those that it shifts.
pub(crate) fn halves(states: usize, bend: usize) -> (Vec<usize>, Vec<usize>) {
    let run = if states > 2 { 1 + bend / 2 % 2 } else { 1 };
    (0..states).partition(|state| (state / run + bend).is_multiple_of(2))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Input;
    use crate::variables::Variables;
    use rand::{RngExt, SeedableRng};
    use roa_expr::Graph;
    use roa_sim::{Axis, Domain, Plant};

    #[test]
    fn the_policy_and_the_frame_are_those_that_were_trained() {
        let graph = Graph::new(5);
        let [x, y, z, u, v] = graph.inputs()[..] else { unreachable!() };
        let turn = Axis { periodic: true, ..Axis::new(-3.0, std::f64::consts::TAU - 3.0) };
        let domain = Domain::new(vec![turn, Axis::new(-4.0, 4.0), Axis::new(-0.5, 0.5)]).unwrap();
        let plant = Plant::of_equations(domain, graph.function(&[y, x.sin() + u - 0.5, z + v]));
        let inputs = [[-20.0, 9.0], [-3.0, 3.0]].map(|range| Input { name: String::new(), range });
        let trim = &Trim::find(&plant, &inputs, &[Some(0.2), Some(0.0), Some(0.1)]).unwrap();
        let rng = &mut StdRng::seed_from_u64(0);
        let linear = Design::new(trim, &Regulator::natural(trim).unwrap());
        let mut design = linear.enriched(trim, 5, 4, rng);
        let weights: Vec<f32> =
            design.weights().iter().map(|weight| weight + rng.random_range(-0.2..0.2)).collect();

        let graph = Graph::new(0);
        let terms =
            |values: &[f64]| values.iter().map(|&it| graph.constant(it)).collect::<Vec<_>>();
        let (point, rates) = ([0.2, -0.3, 0.1], [0.3, 0.1, -0.2]);
        let all = terms(&weights.iter().map(|&weight| weight.into()).collect::<Vec<_>>());
        let variables = Variables::new(&graph, &design, &all).unwrap();
        let (offsets, passed) = variables.offsets(&terms(&point));
        let state: Vec<_> = offsets.iter().zip(&trim.equilibrium).map(|(&d, &x)| d + x).collect();
        let [pushes, motion, state] =
            [variables.pushes(trim, &state), variables.motion(&passed, &terms(&rates)), state]
                .map(|terms| graph.function(&terms).values(&[]));

        design.settle(&weights);
        let forward = design.frame(trim).unwrap().forward().tangent();
        let law = design.policy(trim).unwrap().function(3, &inputs).unwrap();
        let found = [forward.values(&[&state[..], &rates].concat()), law.values(&state)].concat();
        let controls = [0, 1].map(|i| trim.values[i] + trim.rooms[i] * pushes[i]);
        for (found, expected) in found.iter().zip([&point[..], &motion, &controls].concat()) {
            assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
        }
    }
}

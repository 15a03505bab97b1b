//! A plant with inputs, at the equilibrium that it is to hold.

use crate::{Input, Policy, Refusal};
use roa_expr::Function;
use roa_math::Matrix;
use roa_nn::Embedding;
use roa_sim::{Axis, Domain, Plant, batch_field, find_equilibrium};

/// Starts for the inputs besides the middle of their limits, where they may have no effect.
const RESTARTS: usize = 8;
/// How many times wider than its limits an input is sought, to say what it would have to be.
const BEYOND: [f64; 2] = [10.0, 1e4];
/// An input with less than this share of its half-width to spare is at its limit.
const NO_ROOM: f64 = 1e-6;

/// An equilibrium of a plant, with the inputs that hold it.
pub struct Trim<'a> {
    plant: Plant,
    pub(crate) inputs: &'a [Input],
    pub(crate) equilibrium: Vec<f64>,
    pub(crate) values: Vec<f64>,
    /// How far each input can move either way from its value.
    pub(crate) rooms: Vec<f64>,
}

impl<'a> Trim<'a> {
    /// The equilibrium nearest to the `guesses`, of which there is at most one for each state.
    ///
    /// Inputs can hold a whole family of equilibria, so states move only when they must: first
    /// those without a guess, and then all.
    ///
    /// # Panics
    /// If the plant's rates are not equations of its states and these inputs.
    pub fn find(
        plant: &Plant,
        inputs: &'a [Input],
        guesses: &[Option<f64>],
    ) -> Result<Self, Refusal> {
        assert!(
            plant.inputs() == inputs.len() && !inputs.is_empty(),
            "each input needs its limits"
        );
        let pairs = guesses.iter().zip(plant.domain().axes());
        let guess: Vec<f64> = pairs.map(|(guess, axis)| guess.unwrap_or(axis.middle())).collect();
        let (states, mut shortfall) = (guess.len(), None);
        let unguessed = guesses.iter().map(Option::is_none).collect();
        for free in [vec![false; states], unguessed, vec![true; states]] {
            let solve = |widening| balance(plant, inputs, &guess, &free, widening);
            // Sliding a guessed state to where the limits suffice would answer another question.
            let slides = guesses.iter().zip(&free).any(|(guess, &free)| free && guess.is_some());
            if slides && shortfall.is_some() {
                break;
            } else if let Some(point) = solve(1.0) {
                let (equilibrium, values) = point.split_at(states);
                return Ok(Self::at(plant, inputs, equilibrium, values));
            }
            shortfall = shortfall.or_else(|| BEYOND.into_iter().find_map(solve));
        }
        Err(shortfall
            .map_or(Refusal::NoTrim, |point| Refusal::BeyondLimits(point[states..].to_vec())))
    }

    fn at(plant: &Plant, inputs: &'a [Input], equilibrium: &[f64], values: &[f64]) -> Self {
        let room = |(input, value): (&Input, &f64)| {
            let room = (value - input.range[0]).min(input.range[1] - value);
            if room > NO_ROOM * input.half_width() { room } else { 0.0 }
        };
        Self {
            plant: plant.within(plant.domain().around(equilibrium)),
            inputs,
            equilibrium: equilibrium.to_vec(),
            values: values.to_vec(),
            rooms: inputs.iter().zip(values).map(room).collect(),
        }
    }

    /// Any state, with each input in the middle of its limits: what there is to show when nothing can be held.
    pub fn idle(plant: &Plant, inputs: &'a [Input], state: &[f64]) -> Self {
        let middles: Vec<f64> = inputs.iter().map(|u| u.range[0] + u.half_width()).collect();
        Self::at(plant, inputs, state, &middles)
    }

    /// The equilibrium.
    pub fn equilibrium(&self) -> &[f64] {
        &self.equilibrium
    }

    /// The policy without feedback, which keeps the inputs as they are.
    pub fn open_loop(&self) -> Policy {
        self.linear_policy(&Matrix::zeros(self.inputs.len(), self.states()))
    }

    pub(crate) fn states(&self) -> usize {
        self.equilibrium.len()
    }

    pub(crate) fn domain(&self) -> &Domain {
        self.plant.domain()
    }

    /// The rates, from the states and then the inputs.
    pub(crate) fn rates(&self) -> &Function {
        self.plant.equations().expect("a plant with inputs has equations")
    }

    /// A and B of the linearisation, with states in half-ranges and inputs in `units`.
    pub(crate) fn linear(&self, units: &[f64]) -> (Matrix, Matrix) {
        let (states, scales) = (self.states(), self.domain().scales());
        let point = [&self.equilibrium[..], &self.values].concat();
        let slopes = Matrix::new(states, point.len(), self.rates().jacobian().values(&point));
        (
            Matrix::from_fn(states, states, |i, j| slopes[(i, j)] * scales[j] / scales[i]),
            Matrix::from_fn(states, units.len(), |i, j| {
                slopes[(i, states + j)] * units[j] / scales[i]
            }),
        )
    }

    /// The features of a policy: plain offsets, or sines and cosines of the periodic states.
    pub(crate) fn embedding(&self, periodic: bool) -> Embedding {
        let turns: Vec<bool> =
            self.domain().axes().iter().map(|a| periodic && a.periodic).collect();
        Embedding::new(&self.equilibrium, &self.domain().scales(), &turns)
            .expect("ranges have widths")
    }

    /// The policy u = clip(u* + `gain` d).
    pub(crate) fn linear_policy(&self, gain: &Matrix) -> Policy {
        Policy {
            trim: self.values.clone(),
            gain: (0..gain.rows()).map(|input| gain.row(input).to_vec()).collect(),
            embedding: self.embedding(false),
            network: None,
        }
    }

    /// The closed loop under a policy that was made for this trim.
    pub fn closed(&self, policy: &Policy) -> Plant {
        let law = policy.function(self.states(), self.inputs).expect("it was made for this plant");
        self.plant.closed(&law)
    }
}

/// States and then inputs at which the rates vanish. Only `free` states leave their guess, and the
/// limits are `widening` times as wide as they really are.
fn balance(
    plant: &Plant,
    inputs: &[Input],
    guess: &[f64],
    free: &[bool],
    widening: f64,
) -> Option<Vec<f64>> {
    let function = plant.equations()?;
    let (states, size) = (free.len(), function.inputs());
    let hold = |point: &mut [f64]| {
        (0..states).filter(|&state| !free[state]).for_each(|state| point[state] = guess[state]);
    };
    // Inputs get a rate of zero, which makes the system square. Damped steps then move least.
    let field = batch_field(size, |points, rates| {
        let mut points = points.to_vec();
        points.chunks_exact_mut(size).for_each(hold);
        rates.fill(0.0);
        let values = function.values(&points);
        for (rate, value) in rates.chunks_exact_mut(size).zip(values.chunks_exact(states)) {
            rate[..states].copy_from_slice(value);
        }
    });
    let limits = inputs.iter().map(|input| {
        let more = (widening - 1.0) * input.half_width();
        Axis::new(input.range[0] - more, input.range[1] + more)
    });
    let limits = Domain::new(limits.collect()).ok()?;
    let domain = Domain::new([plant.domain().axes(), limits.axes()].concat()).ok()?;
    let starts = [limits.middle(), limits.quasi_random(RESTARTS, 0)].concat();
    let mut point = starts
        .chunks_exact(inputs.len())
        .find_map(|start| find_equilibrium(&field, &domain, &[guess, start].concat()))?;
    hold(&mut point);
    Some(point)
}

//! A system with inputs, at the equilibrium that it is to hold.

use crate::policy::{Policy, close};
use crate::{Input, Space};
use roa_expr::Function;
use roa_nn::Embedding;
use roa_sim::linalg::Matrix;
use roa_sim::{Axis, Domain, batch_field, find_equilibrium};

/// Starts for the inputs besides the middle of their limits, where they may have no effect.
const RESTARTS: usize = 8;
/// How many times wider than its limits an input is sought, to say what it would have to be.
const BEYOND: [f64; 2] = [10.0, 1e4];
/// An input with less than this share of its half-width to spare is at its limit.
const NO_ROOM: f64 = 1e-6;

/// The equations around a trim.
pub(super) struct Plant<'a> {
    /// The rates, from the states and then the inputs.
    pub function: &'a Function,
    pub inputs: &'a [Input],
    pub domain: Domain,
    pub equilibrium: Vec<f64>,
    pub trim: Vec<f64>,
    /// How far each input can move either way from its trim.
    pub rooms: Vec<f64>,
}

impl<'a> Plant<'a> {
    /// The plant at the equilibrium nearest to the guess, or the sentence that says why there is none.
    ///
    /// Inputs can hold a whole family of equilibria, so states move only when they must: first
    /// those without a guess, and then all.
    pub fn trimmed(
        space: &Space,
        function: &'a Function,
        inputs: &'a [Input],
    ) -> Result<Self, String> {
        let states = space.dimension();
        let unguessed = space.states().iter().map(|state| state.equilibrium.is_none()).collect();
        let mut shortfall = None;
        for free in [vec![false; states], unguessed, vec![true; states]] {
            let solve = |widening| balance(space, function, inputs, &free, widening);
            // Sliding a guessed state to where the limits suffice would answer another question.
            let slides =
                space.states().iter().zip(&free).any(|(s, &f)| f && s.equilibrium.is_some());
            if slides && shortfall.is_some() {
                break;
            } else if let Some(point) = solve(1.0) {
                let (equilibrium, trim) = point.split_at(states);
                return Ok(Self::at(space, function, inputs, equilibrium, trim));
            }
            shortfall = shortfall.or_else(|| BEYOND.into_iter().find_map(solve));
        }
        let Some(point) = shortfall else {
            return Err(format!(
                "No inputs hold an equilibrium in the ranges, starting from {:?}. There may be none; if you know of one, give it as each state's `equilibrium`.",
                space.guess()
            ));
        };
        let needs = inputs.iter().zip(&point[states..]).filter_map(|(input, &value)| {
            let (Input { name, range: [low, high] }, shown) = (input, rounded(value));
            (value < *low || value > *high).then(|| {
                format!("{name} = {shown}, outside [{}, {}]", rounded(*low), rounded(*high))
            })
        });
        Err(format!(
            "The input limits cannot hold the equilibrium: it needs {}.",
            needs.collect::<Vec<_>>().join(", and ")
        ))
    }

    /// The plant with each input in the middle of its limits, for a model that has no trim to show.
    pub fn idle(space: &Space, function: &'a Function, inputs: &'a [Input]) -> Self {
        let middles: Vec<f64> = inputs.iter().map(|u| u.range[0] + u.half_width()).collect();
        Self::at(space, function, inputs, &space.guess(), &middles)
    }

    fn at(
        space: &Space,
        function: &'a Function,
        inputs: &'a [Input],
        equilibrium: &[f64],
        trim: &[f64],
    ) -> Self {
        let room = |(input, trim): (&Input, &f64)| {
            let room = (trim - input.range[0]).min(input.range[1] - trim);
            if room > NO_ROOM * input.half_width() { room } else { 0.0 }
        };
        Self {
            function,
            inputs,
            domain: space.domain_around(equilibrium),
            equilibrium: equilibrium.to_vec(),
            trim: trim.to_vec(),
            rooms: inputs.iter().zip(trim).map(room).collect(),
        }
    }

    pub fn states(&self) -> usize {
        self.equilibrium.len()
    }

    /// A and B of the linearisation, with states in half-ranges and inputs in `units`.
    pub fn linear(&self, units: &[f64]) -> (Matrix, Matrix) {
        let (states, scales) = (self.states(), self.domain.scales());
        let point = [&self.equilibrium[..], &self.trim].concat();
        let slopes = Matrix::new(states, point.len(), self.function.jacobian().values(&point));
        (
            Matrix::from_fn(states, states, |i, j| slopes[(i, j)] * scales[j] / scales[i]),
            Matrix::from_fn(states, units.len(), |i, j| {
                slopes[(i, states + j)] * units[j] / scales[i]
            }),
        )
    }

    /// The features of a policy: plain offsets, or sines and cosines of the periodic states.
    pub fn embedding(&self, periodic: bool) -> Embedding {
        let turns: Vec<bool> = self.domain.axes().iter().map(|a| periodic && a.periodic).collect();
        Embedding::new(&self.equilibrium, &self.domain.scales(), &turns)
            .expect("ranges have widths")
    }

    /// The policy u = clip(u* + `gain` d).
    pub fn linear_policy(&self, gain: &Matrix) -> Policy {
        Policy {
            trim: self.trim.clone(),
            gain: (0..gain.rows()).map(|input| gain.row(input).to_vec()).collect(),
            embedding: self.embedding(false),
            network: None,
        }
    }

    /// The field under `policy`.
    pub fn closed(&self, policy: &Policy) -> Function {
        let law = policy.function(self.states(), self.inputs).expect("it was made for this plant");
        close(self.function, &law)
    }
}

/// States and then inputs at which the rates vanish. Only `free` states leave their guess, and the
/// limits are `widening` times as wide as they really are.
fn balance(
    space: &Space,
    function: &Function,
    inputs: &[Input],
    free: &[bool],
    widening: f64,
) -> Option<Vec<f64>> {
    let (guess, states, size) = (space.guess(), free.len(), function.inputs());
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
    let domain = Domain::new([space.domain().axes(), limits.axes()].concat()).ok()?;
    let starts = [limits.middle(), limits.quasi_random(RESTARTS, 0)].concat();
    let mut point = starts
        .chunks_exact(inputs.len())
        .find_map(|start| find_equilibrium(&field, &domain, &[&guess, start].concat()))?;
    hold(&mut point);
    Some(point)
}

/// `value` to four significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

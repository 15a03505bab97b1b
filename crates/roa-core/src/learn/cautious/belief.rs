//! What the runs so far say of the system: a field, its doubt, its equilibrium and how far the data reach.

use super::hull::Hull;
use crate::Space;
use crate::learn::Context;
use crate::learn::record::Record;
use crate::learn::verdict::distance_from;
use roa_lyap::growth::System;
use roa_math::Matrix;
use roa_ode::{Frame, Identified, IdentifyError, Run, identify};
use roa_sim::Plant;
use roa_sim::condition::Uncertainty;
use roa_sim::{Domain, Field, Linearisation, find_equilibrium};

/// V must fall under every field within this many standard deviations, at each state separately.
const DEVIATIONS: f64 = 3.5;
/// How far past the hull of the data a region may reach, as a share of the frame.
const OVERHANG: f64 = 0.02;
/// An equilibrium of the field further than this from where the runs rest is not the one meant.
const NEAR_REST: f64 = 0.15;

pub(super) struct Belief {
    pub identified: Identified,
    pub plant: Plant,
    pub equilibrium: Vec<f64>,
    /// Whether the field vanishes there. If not, it is only where the runs rest.
    pub is_stationary: bool,
    pub domain: Domain,
    pub hull: Hull,
    /// The size of the frame in each state.
    pub scales: Vec<f64>,
}

impl Belief {
    /// Fits the field to `records`, starting from `previous`.
    pub fn fit(
        context: &Context,
        records: &[&Record],
        previous: Option<&Self>,
    ) -> Result<Self, IdentifyError> {
        let (space, rest) = (context.space, context.data.rest());
        let as_run = |record: &&Record| Run {
            samples: record.samples.clone(),
            smooth: record.smooth.clone(),
            rates: record.rates.clone(),
            measured: record.measured.clone(),
            start: record.request.clone(),
        };
        let runs: Vec<Run> = records.iter().map(as_run).collect();
        let previous = previous
            .filter(|previous| space.domain().distance(&previous.equilibrium, rest) < NEAR_REST);
        let mut frame =
            frame(context, records, previous.map_or(rest, |previous| &previous.equilibrium));
        let noise = previous.map_or(context.data.noise(), |previous| &previous.identified.noise);
        let mut identified =
            identify(&frame, &runs, noise, previous.map(|previous| &previous.identified))?;
        let mut found = Self::of(context, records, &frame, identified.clone());
        // Terms are powers of the offset from the centre, and are few only if that is the equilibrium.
        if previous.is_none()
            && found.is_stationary
            && space.domain().distance(&found.equilibrium, &frame.centre) > 1e-4
        {
            frame.centre = self::frame(context, records, &found.equilibrium).centre;
            identified = identify(&frame, &runs, &identified.noise, Some(&identified))?;
            found = Self::of(context, records, &frame, identified);
        }
        Ok(found)
    }

    fn of(context: &Context, records: &[&Record], frame: &Frame, identified: Identified) -> Self {
        let field = identified.field.function();
        let zero = find_equilibrium(&field, context.space.domain(), &frame.centre)
            .filter(|zero| context.space.domain().distance(zero, &frame.centre) < NEAR_REST);
        let (is_stationary, mut equilibrium) =
            (zero.is_some(), zero.unwrap_or_else(|| frame.centre.clone()));
        context.space.wrap_near(&frame.centre, &mut equilibrium);
        let domain = context.space.domain().around(&equilibrium);
        let mut hull = Hull::new(&domain, &equilibrium, &frame.scales);
        records.iter().for_each(|record| hull.include(record.smooth.states()));
        Self {
            identified,
            plant: Plant::of_equations(domain.clone(), field),
            equilibrium,
            is_stationary,
            domain,
            hull,
            scales: frame.scales.clone(),
        }
    }

    /// Another equilibrium, within the data, that the user's guess is closer to.
    pub fn rival(&self, space: &Space) -> Option<Vec<f64>> {
        let guess: Vec<f64> = space
            .states()
            .iter()
            .zip(&self.equilibrium)
            .map(|(state, &found)| state.equilibrium.unwrap_or(found))
            .collect();
        let distance = |a: &[f64], b: &[f64]| self.domain.distance(a, b);
        let is_meant = |other: &Vec<f64>| {
            distance(other, &self.equilibrium) > NEAR_REST
                && 3.0 * distance(other, &guess) < distance(&self.equilibrium, &guess)
        };
        find_equilibrium(&self.plant, &self.domain, &guess)
            .filter(|other| is_meant(other) && self.supports(other))
    }

    /// The root-mean-square distance of a run from the equilibrium, in half-ranges.
    pub fn size_of(&self, record: &Record) -> f64 {
        distance_from(&self.domain, record.smooth.states(), &self.equilibrium)
    }

    /// Whether the doubt at a batch of states is below `share` of the rates there.
    pub fn is_known_to(&self, share: f64, states: &[f64]) -> bool {
        let dimension = self.scales.len();
        let (rates, spreads) =
            (self.plant.rates(states), self.identified.doubt.spreads(states, 1.0));
        let scaled = |squares: &dyn Fn(usize) -> f64| {
            (0..states.len())
                .map(|at| squares(at) / self.scales[at % dimension].powi(2))
                .sum::<f64>()
        };
        scaled(&|at| spreads[at * dimension + at % dimension])
            < share.powi(2) * scaled(&|at| rates[at].powi(2))
    }

    /// The linear system at the equilibrium.
    pub fn linearisation(&self) -> Option<Linearisation> {
        self.plant.linearise(&self.equilibrium).filter(|_| self.is_stationary)
    }

    /// The linear system closest to the field at a batch of states. Unlike the Jacobian, it rests on data
    /// even when none lie near the equilibrium.
    pub fn linear_fit(&self, states: &[f64]) -> Option<Linearisation> {
        let dimension = self.equilibrium.len();
        let offset = |at: usize, i: usize| {
            self.domain.axes()[i].offset(states[at * dimension + i], self.equilibrium[i])
        };
        let offsets = Matrix::from_fn(states.len() / dimension, dimension, offset);
        let rates = Matrix::new(offsets.rows(), dimension, self.plant.rates(states));
        let inverse = offsets.transposed_times(&offsets).cholesky()?.inverse();
        Linearisation::from_jacobian(
            &self.domain,
            &self.equilibrium,
            &rates.transposed_times(&offsets) * &inverse,
        )
    }

    /// The system whose level sets allow for the doubt, stay with the data, and hold none of `excluded`.
    pub fn system<'a>(&'a self, linear: &Linearisation, excluded: &'a [f64]) -> Option<System<'a>> {
        Some(System {
            uncertainty: Some(self),
            excluded,
            ..System::new(&self.plant, &self.domain, linear)?
        })
    }
}

impl Uncertainty for Belief {
    fn spreads(&self, states: &[f64]) -> Vec<f64> {
        self.identified.doubt.spreads(states, DEVIATIONS)
    }

    fn supports(&self, state: &[f64]) -> bool {
        self.hull.holds(state, OVERHANG)
    }
}

/// The frame around `centre`. It spans the ranges, or the data if no experiments will go beyond them.
fn frame(context: &Context, records: &[&Record], centre: &[f64]) -> Frame {
    let (space, axes) = (context.space, context.space.domain().axes());
    let scale = |state: usize| {
        let half_width = 0.5 * axes[state].width();
        let offsets = records
            .iter()
            .flat_map(|record| record.smooth.component(state))
            .map(|value| (value - centre[state]).abs());
        let reach = (1.15 * offsets.fold(0.0, f64::max)).clamp(1e-3 * half_width, 2.0 * half_width);
        match space.states()[state].period.filter(|_| axes[state].periodic) {
            Some(period) => 0.5 * period,
            None if context.settings.protocol.is_none() => reach,
            None => half_width,
        }
    };
    let states = 0..space.dimension();
    // A centre that the data cannot tell from zero is zero, which keeps the printed equations plain.
    let samples: usize = records.iter().map(|record| record.samples.count()).sum();
    let plain = |state: usize| {
        if centre[state].abs() < 6.0 * context.data.noise()[state] / (samples as f64).sqrt() {
            0.0
        } else {
            centre[state]
        }
    };
    Frame {
        centre: states.clone().map(plain).collect(),
        scales: states.clone().map(scale).collect(),
        periodic: axes.iter().map(|axis| axis.periodic).collect(),
        known_rates: states
            .clone()
            .map(|state| states.clone().find(|&rate| space.integral_of(rate) == Some(state)))
            .collect(),
    }
}

//! One round of growth: V follows targets, and must fall along the flow wherever it is below the level.

use roa_nn::{History, Loss, Observer, Optimiser};

use super::{Neural, Quantity, Sampled};

/// Errors in log V beyond this pull no harder, so a few wild targets do not bend the rest.
const FIT_KNEE: f64 = 0.5;
/// A state has left the set when log V is this far above the level's.
const CLEARANCE: f64 = 0.05;

/// What a [`Neural`] is to learn, as batches in the user's units. Any of them may be empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct TrainingSet<'a> {
    /// States at which V should be near `targets`.
    pub fit_states: &'a [f64],
    /// A positive value of V for each of `fit_states`.
    pub targets: &'a [f64],
    /// States at which V should fall along `rates`, or else exceed the level.
    pub flow_states: &'a [f64],
    /// A rate for each of `flow_states`. Repeat a state to cover several plausible rates.
    pub rates: &'a [f64],
    /// States at which V should exceed the level.
    pub outside: &'a [f64],
}

/// How a [`TrainingSet`] is learned.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    /// The level c of the set {V <= c}.
    pub level: f64,
    /// The weight of the fit to the targets, against one for each hinge.
    pub fit_weight: f64,
    /// How much log V should fall while a state travels its own distance from the equilibrium.
    /// A lightly damped system can give no more than about twice its damping ratio.
    pub margin: f64,
    /// The rows of each batch in one step of Adam.
    pub batch: usize,
    /// The optimisers, in order.
    pub optimisers: Vec<Optimiser>,
    /// The seed of the batches.
    pub seed: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        let optimisers = vec![Optimiser::annealed(2000, 0.02)];
        Self { level: 1.0, fit_weight: 0.03, margin: 0.1, batch: 512, optimisers, seed: 0 }
    }
}

impl Neural {
    /// Trains from the present weights. Any structure that is positive off the equilibrium will do.
    pub fn learn(
        &mut self,
        training_set: &TrainingSet,
        schedule: &Schedule,
        observer: &dyn Observer,
    ) -> History {
        let losses = self.losses(training_set, schedule);
        self.train(&losses, &schedule.optimisers, schedule.seed, observer)
    }

    /// The losses that [`Self::learn`] minimises, for a loop whose first network is φ.
    pub fn losses(&self, training_set: &TrainingSet, schedule: &Schedule) -> Vec<Loss<'static>> {
        let (edge, margin) = (schedule.level.ln() + CLEARANCE, schedule.margin);
        let fitted = Sampled::at(self, Quantity::Logarithm, training_set.fit_states);
        let targets: Vec<f64> = training_set.targets.iter().map(|target| target.ln()).collect();
        assert_eq!(fitted.rows(), targets.len(), "each state to fit needs a target");
        let fit = Loss::mean(targets.len(), move |tape| {
            (fitted.on(tape).value - tape.read_one(&targets)).huber(FIT_KNEE)
        });

        let flowing =
            Sampled::along(self, Quantity::Logarithm, training_set.flow_states, training_set.rates);
        let paces = flowing.paces();
        let flowing = flowing.with_paces(paces);
        let decrease_or_leave = Loss::mean(flowing.rows(), move |tape| {
            let log = flowing.on(tape);
            (log.rate + margin).min(edge - log.value).relu()
        });

        let outside = Sampled::at(self, Quantity::Logarithm, training_set.outside);
        let leave = Loss::mean(outside.rows(), move |tape| (edge - outside.on(tape).value).relu());

        let losses = [fit.times(schedule.fit_weight), decrease_or_leave, leave];
        losses.into_iter().map(|loss| loss.in_batches_of(schedule.batch)).collect()
    }
}

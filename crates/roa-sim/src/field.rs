//! The right-hand side f of x' = f(x).

/// The states in a block.
pub(crate) const LANES: usize = 32;

/// One component of each of the states in a block.
pub type Lanes = [f64; LANES];

/// An autonomous vector field.
///
/// A batch is a flat slice of states, one after another, so a single state is a batch too.
pub trait Field: Sync {
    /// The number of states.
    fn dimension(&self) -> usize;

    /// Writes f at each of `states` to the same place in `rates`. Where f is undefined, it is NaN.
    fn write_rates(&self, states: &[f64], rates: &mut [f64]);

    /// f at each of `states`.
    fn rates(&self, states: &[f64]) -> Vec<f64> {
        let mut rates = vec![0.0; states.len()];
        self.write_rates(states, &mut rates);
        rates
    }

    /// [`write_rates`](Self::write_rates) for blocks of states, each with a [`Lanes`] for every
    /// component. Only the first `count` states matter.
    ///
    /// Rollouts keep their states so. A field that computes in columns saves them two copies here.
    fn write_block_rates(&self, count: usize, states: &[Lanes], rates: &mut [Lanes]) {
        let dimension = self.dimension();
        let mut rows = vec![0.0; 2 * count * dimension];
        let (row_states, row_rates) = rows.split_at_mut(count * dimension);
        for (lane, state) in row_states.chunks_exact_mut(dimension).enumerate() {
            read_lane(states, lane, state);
        }
        self.write_rates(row_states, row_rates);
        for (lane, rate) in row_rates.chunks_exact(dimension).enumerate() {
            write_lane(rates, lane, rate);
        }
    }
}

/// Equations with as many outputs as inputs are a field.
impl Field for roa_expr::Function {
    fn dimension(&self) -> usize {
        self.inputs()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        self.evaluate(states, rates);
    }

    fn write_block_rates(&self, _count: usize, states: &[Lanes], rates: &mut [Lanes]) {
        self.evaluate_blocks(states, rates);
    }
}

impl<F: Field + ?Sized> Field for &F {
    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        (**self).write_rates(states, rates);
    }

    fn write_block_rates(&self, count: usize, states: &[Lanes], rates: &mut [Lanes]) {
        (**self).write_block_rates(count, states, rates);
    }
}

/// Copies the state in one lane of some blocks, counted through all of them.
#[inline(always)]
pub(crate) fn read_lane(blocks: &[Lanes], lane: usize, state: &mut [f64]) {
    let columns = &blocks[lane / LANES * state.len()..];
    state.iter_mut().zip(columns).for_each(|(value, column)| *value = column[lane % LANES]);
}

/// The reverse of [`read_lane`].
#[inline(always)]
pub(crate) fn write_lane(blocks: &mut [Lanes], lane: usize, state: &[f64]) {
    let columns = &mut blocks[lane / LANES * state.len()..];
    state.iter().zip(columns).for_each(|(value, column)| column[lane % LANES] = *value);
}

/// The field of a closure that writes the rate of one state.
pub fn field(dimension: usize, rate: impl Fn(&[f64], &mut [f64]) + Sync) -> impl Field {
    batch_field(dimension, move |states, rates| {
        for (state, out) in states.chunks_exact(dimension).zip(rates.chunks_exact_mut(dimension)) {
            rate(state, out);
        }
    })
}

/// The field of a closure that writes the rates of a whole batch.
pub fn batch_field(dimension: usize, rates: impl Fn(&[f64], &mut [f64]) + Sync) -> impl Field {
    Closure { dimension, rates }
}

struct Closure<F> {
    dimension: usize,
    rates: F,
}

impl<F: Fn(&[f64], &mut [f64]) + Sync> Field for Closure<F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        (self.rates)(states, rates);
    }
}

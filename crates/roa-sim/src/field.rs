//! The right-hand side f of x' = f(x).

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
}

impl<F: Field + ?Sized> Field for &F {
    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        (**self).write_rates(states, rates);
    }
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

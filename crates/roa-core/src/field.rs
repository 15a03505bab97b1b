//! A function as a vector field.

use roa_expr::Function;
use roa_sim::linalg::Matrix;
use roa_sim::{Column, Domain, Field, Linearisation};

/// A function with as many outputs as inputs, as a field.
#[derive(Debug, Clone)]
pub struct FunctionField(pub Function);

impl Field for FunctionField {
    fn dimension(&self) -> usize {
        self.0.inputs()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        self.0.evaluate(states, rates);
    }

    fn write_block_rates(&self, _count: usize, states: &[Column], rates: &mut [Column]) {
        self.0.evaluate_blocks(states, rates);
    }
}

/// The linear system at `equilibrium`: exact if the field has a function, and by differences if not.
pub(crate) fn linearise(
    field: &dyn Field,
    function: Option<&Function>,
    domain: &Domain,
    equilibrium: &[f64],
) -> Option<Linearisation> {
    let size = equilibrium.len();
    let exact =
        function.map(|function| Matrix::new(size, size, function.jacobian().values(equilibrium)));
    match exact.filter(Matrix::is_finite) {
        Some(jacobian) => Linearisation::from_jacobian(domain, equilibrium, jacobian),
        None => Linearisation::new(field, domain, equilibrium),
    }
}

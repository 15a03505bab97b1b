//! The one description of a system that growth, the proof and controller design all take.

use crate::field::LANES;
use crate::{Domain, Field, Lanes, Linearisation};
use roa_expr::{Function, Graph};
use roa_math::Matrix;
use std::sync::Arc;

/// A system in continuous time: its ranges, its rates, its inputs and its constraints.
///
/// As a [`Field`] it is undefined wherever a constraint is broken, and everywhere while an input is open.
#[derive(Clone)]
pub struct Plant {
    domain: Domain,
    rates: Rates,
    constraints: Option<Function>,
}

#[derive(Clone)]
enum Rates {
    /// A function of the states and then the inputs, which can be bounded.
    Equations(Function),
    /// A field that can only be sampled.
    Code(Arc<dyn Field + Send>),
}

impl Plant {
    /// The system whose `rates` are a function of the states, and then of any inputs.
    pub fn of_equations(domain: Domain, rates: Function) -> Self {
        Self { domain, rates: Rates::Equations(rates), constraints: None }
    }

    /// The system whose field is code, such as a closure. Nothing can be proved of it.
    pub fn of_code(domain: Domain, field: impl Field + Send + 'static) -> Self {
        Self { domain, rates: Rates::Code(Arc::new(field)), constraints: None }
    }

    /// The ranges.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The rates, unless they are code.
    pub fn equations(&self) -> Option<&Function> {
        if let Rates::Equations(rates) = &self.rates { Some(rates) } else { None }
    }

    /// The number of inputs that are still open.
    pub fn inputs(&self) -> usize {
        self.equations().map_or(0, |rates| rates.inputs().saturating_sub(self.dimension()))
    }

    /// A function of the states, each of whose outputs must stay negative.
    pub fn constraints(&self) -> Option<&Function> {
        self.constraints.as_ref()
    }

    /// The same in other ranges.
    pub fn within(&self, domain: Domain) -> Self {
        Self { domain, ..self.clone() }
    }

    /// The same with further [constraints](Self::constraints).
    pub fn subject_to(&self, more: &Function) -> Self {
        let graph = Graph::new(self.dimension());
        let all = self.constraints.iter().chain([more]);
        let outputs: Vec<_> = all.flat_map(|part| graph.call(part, &graph.inputs())).collect();
        Self { constraints: Some(graph.function(&outputs)), ..self.clone() }
    }

    /// The closed loop in which `law`, a function of the states, gives every input.
    pub fn closed(&self, law: &Function) -> Self {
        let Some(rates) = self.equations() else { return self.clone() };
        let graph = Graph::new(self.dimension());
        let arguments = [graph.inputs(), graph.call(law, &graph.inputs())].concat();
        let rates = Rates::Equations(graph.function(&graph.call(rates, &arguments)));
        Self { rates, ..self.clone() }
    }

    /// The linear system at `equilibrium`: exact for equations, and otherwise by differences.
    pub fn linearise(&self, equilibrium: &[f64]) -> Option<Linearisation> {
        let size = equilibrium.len();
        let exact = self.equations().filter(|_| self.inputs() == 0);
        let exact =
            exact.map(|rates| Matrix::new(size, size, rates.jacobian().values(equilibrium)));
        match exact.filter(Matrix::is_finite) {
            Some(jacobian) => Linearisation::from_jacobian(&self.domain, equilibrium, jacobian),
            None => Linearisation::new(self, &self.domain, equilibrium),
        }
    }

    fn field(&self) -> Option<&dyn Field> {
        match &self.rates {
            Rates::Equations(rates) => (self.inputs() == 0).then_some(rates),
            Rates::Code(field) => Some(&**field),
        }
    }
}

impl Field for Plant {
    fn dimension(&self) -> usize {
        self.domain.dimension()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        let Some(field) = self.field() else { return rates.fill(f64::NAN) };
        field.write_rates(states, rates);
        let Some(constraints) = &self.constraints else { return };
        let values = constraints.values(states);
        let pairs = rates.chunks_mut(self.dimension()).zip(values.chunks(constraints.outputs()));
        for (rate, _) in pairs.filter(|(_, values)| !values.iter().all(|value| *value < 0.0)) {
            rate.fill(f64::NAN);
        }
    }

    fn write_block_rates(&self, count: usize, states: &[Lanes], rates: &mut [Lanes]) {
        let Some(field) = self.field() else { return rates.fill([f64::NAN; LANES]) };
        field.write_block_rates(count, states, rates);
        let Some(constraints) = &self.constraints else { return };
        let (dimension, outputs) = (self.dimension(), constraints.outputs());
        let mut values = vec![[0.0; LANES]; states.len() / dimension * outputs];
        constraints.evaluate_blocks(states, &mut values);
        for (index, values) in values.iter().enumerate() {
            let lanes = rates[index / outputs * dimension].iter_mut().zip(values);
            lanes.for_each(|(rate, value)| *rate = if *value < 0.0 { *rate } else { f64::NAN });
        }
    }
}

//! The functions that a learned rate is a weighted sum of.

use roa_expr::{Graph, Term, math};
use serde::{Deserialize, Serialize};

/// The profile of a [`Unit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Shape {
    /// Angles, whatever their unit.
    Sine,
    /// Soft limits and friction: a unit of a network.
    Tanh,
    /// Hard limits: z clipped to [-1, 1].
    Clip,
}

impl Shape {
    /// The profile and its slope at `z`.
    #[inline(always)]
    pub fn at(self, z: f64) -> (f64, f64) {
        match self {
            Self::Sine => math::sin_cos(z),
            Self::Tanh => {
                let value = math::tanh(z);
                (value, 1.0 - value * value)
            }
            Self::Clip => (z.clamp(-1.0, 1.0), f64::from(z.abs() < 1.0)),
        }
    }
}

/// A profile along one direction of the coordinates e: shape(direction . e + bias).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub shape: Shape,
    pub direction: Vec<f64>,
    pub bias: f64,
}

impl Unit {
    /// The coordinates that it depends on.
    pub fn support(&self) -> impl Iterator<Item = usize> {
        (0..self.direction.len()).filter(|&coordinate| self.direction[coordinate] != 0.0)
    }

    /// The unit after adding `shifts` to its bias and then to its direction on [`Self::support`].
    pub fn shifted(&self, shifts: &[f64]) -> Self {
        let mut moved = Self { bias: self.bias + shifts[0], ..self.clone() };
        for (coordinate, shift) in self.support().zip(&shifts[1..]) {
            moved.direction[coordinate] += shift;
        }
        moved
    }

    /// The hard limit that looks most like a soft one, or the other way round. Only shooting can tell them apart.
    pub fn twin(&self) -> Option<Self> {
        /// clip(z) is closest to tanh of this many times z.
        const STEEPER: f64 = 1.3;
        let (shape, factor) = match self.shape {
            Shape::Sine => return None,
            Shape::Tanh => (Shape::Clip, STEEPER.recip()),
            Shape::Clip => (Shape::Tanh, STEEPER),
        };
        Some(Self {
            shape,
            direction: self.direction.iter().map(|part| factor * part).collect(),
            bias: factor * self.bias,
        })
    }

    /// Its gradient at the centre.
    pub fn tangent(&self) -> Vec<f64> {
        self.direction.iter().map(|part| self.shape.at(self.bias).1 * part).collect()
    }

    /// The unit less its value at the centre, so that it does not move the equilibrium.
    fn term<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Term<'g> {
        // As a cosine it shares its argument, and so its cost, with the sine of the same direction.
        if self.shape == Shape::Sine && self.bias == std::f64::consts::FRAC_PI_2 {
            return Self { bias: 0.0, ..self.clone() }.argument(graph, coordinates).cos() - 1.0;
        }
        let z = self.argument(graph, coordinates);
        let profile = match self.shape {
            Shape::Sine => z.sin(),
            Shape::Tanh => z.tanh(),
            Shape::Clip => z.clip(graph.constant(-1.0), graph.constant(1.0)),
        };
        profile - self.shape.at(self.bias).0
    }

    /// The derivatives of the feature by each of the shifts of [`Self::shifted`].
    pub fn tangents<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Vec<Term<'g>> {
        let z = self.argument(graph, coordinates);
        let slope = match self.shape {
            Shape::Sine => z.cos(),
            Shape::Tanh => 1.0 - z.tanh().square(),
            // A steep ramp for the step, so that fields drawn along it can be integrated.
            Shape::Clip => {
                ((1.0 - z.abs()) * 10.0 + 0.5).clip(graph.constant(0.0), graph.constant(1.0))
            }
        };
        let along = self.support().map(|coordinate| slope * coordinates[coordinate]);
        std::iter::once(slope - self.shape.at(self.bias).1).chain(along).collect()
    }

    fn argument<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Term<'g> {
        let (weights, terms): (Vec<f64>, Vec<Term>) =
            self.support().map(|at| (self.direction[at], coordinates[at])).unzip();
        graph.dot(self.bias, &weights, &terms)
    }
}

/// A function of the coordinates. All but the constant monomial vanish at the centre.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Feature {
    /// A product of powers of the coordinates.
    Monomial(Vec<u8>),
    /// A unit whose direction and bias were fitted.
    Unit(Unit),
    /// One of the fixed sines whose sum stands for a stationary kernel.
    Wave(Unit),
}

impl Feature {
    /// The number of coordinates that it takes.
    pub fn width(&self) -> usize {
        match self {
            Self::Monomial(powers) => powers.len(),
            Self::Unit(unit) | Self::Wave(unit) => unit.direction.len(),
        }
    }

    /// The coordinates that it depends on.
    pub fn support(&self) -> Vec<usize> {
        match self {
            Self::Monomial(powers) => (0..powers.len()).filter(|&at| powers[at] > 0).collect(),
            Self::Unit(unit) | Self::Wave(unit) => unit.support().collect(),
        }
    }

    /// Its degree, if it is a monomial.
    pub fn degree(&self) -> Option<u8> {
        match self {
            Self::Monomial(powers) => Some(powers.iter().sum()),
            _ => None,
        }
    }

    pub fn term<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Term<'g> {
        match self {
            Self::Monomial(powers) => {
                let factors = coordinates.iter().zip(powers).filter(|(_, power)| **power > 0);
                factors.fold(graph.constant(1.0), |product, (coordinate, &power)| {
                    product * coordinate.powi(power.into())
                })
            }
            Self::Unit(unit) | Self::Wave(unit) => unit.term(graph, coordinates),
        }
    }
}

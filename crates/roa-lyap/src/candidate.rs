//! The forms that a Lyapunov function can take.

use crate::{Neural, Tilted};
use roa_expr::{Function, Quadratic};
use roa_math::Matrix;
use roa_sim::Ellipsoid;
use roa_verify::Walled;
use serde::{Deserialize, Serialize};

/// A candidate V, as a function of the user's own states.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lyapunov {
    /// d'Pd.
    Quadratic(Quadratic),
    /// A sum of Chebyshev polynomials, and of harmonics in periodic states.
    Polynomial(Walled),
    /// A structure around a network.
    Neural(Neural),
    /// One of the others, in coordinates that make a thin region round.
    Tilted(Tilted),
}

impl Lyapunov {
    /// The quadratic whose level sets have this ellipsoid's shape.
    pub fn quadratic(shape: &Ellipsoid) -> Self {
        Self::Quadratic(shape.quadratic())
    }

    /// The level set at 1, if V is a positive quadratic.
    pub fn ellipsoid(&self) -> Option<Ellipsoid> {
        match self {
            Self::Quadratic(Quadratic { centre, matrix }) => {
                Ellipsoid::new(centre, Matrix::new(centre.len(), centre.len(), matrix.clone()), 1.0)
            }
            Self::Tilted(tilted) => {
                let (inner, upper) = (tilted.inner().ellipsoid()?, tilted.frame().matrix()?);
                let matrix = upper.transposed_times(&(inner.matrix() * &upper)).symmetrised();
                Ellipsoid::new(&tilted.frame().backward().values(inner.centre()), matrix, 1.0)
            }
            _ => None,
        }
    }

    /// The function from a state to V.
    pub fn function(&self) -> Function {
        self.claimed().function()
    }

    /// V as the verifier takes it, which is all that V means.
    pub fn claimed(&self) -> roa_verify::Lyapunov {
        use roa_verify::Lyapunov as Claimed;
        match self {
            Self::Quadratic(quadratic) => Claimed::Quadratic(quadratic.clone()),
            Self::Polynomial(polynomial) => Claimed::Walled(polynomial.clone()),
            Self::Neural(neural) => Claimed::Function(neural.function()),
            Self::Tilted(tilted) => {
                Claimed::Framed(tilted.frame().clone(), Box::new(tilted.inner().claimed()))
            }
        }
    }

    /// Its form, in a few words.
    pub fn describe(&self) -> String {
        match self {
            Self::Quadratic(_) => "quadratic".to_owned(),
            Self::Polynomial(polynomial) => {
                format!("polynomial of {} terms", polynomial.series().coefficients.len())
            }
            Self::Neural(neural) => {
                format!("network of {} weights", neural.network().parameters().len())
            }
            Self::Tilted(tilted) if tilted.frame().matrix().is_some() => tilted.inner().describe(),
            Self::Tilted(tilted) => format!("{} in neural coordinates", tilted.inner().describe()),
        }
    }
}

//! Why there is no region, or no proof of one.

use roa_control::Refusal;
use roa_ode::IdentifyError;
use roa_sim::Fate;

/// Why the evidence is `none` or `sampled`.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// No equilibrium was found in the ranges.
    NoEquilibrium,
    /// None was found in the ranges, but this one was outside them.
    EquilibriumOutside(Vec<f64>),
    /// The rates stay the same when the state moves in this direction, so any equilibria form a line.
    Symmetry(Vec<f64>),
    /// The sum of the states with these weights never changes, so any equilibria form a line.
    Conserved(Vec<f64>),
    /// There is a line of equilibria from the model's to this one.
    LineOfEquilibria(Vec<f64>),
    /// The equilibrium lies on a face, which runs from close by cross.
    OnFace,
    /// An eigenvalue has a positive real part.
    Unstable,
    /// The Jacobian does not decide, and this was the worst fate of runs from close by, if any were tried.
    NotShownToAttract(Jacobian, Option<Fate>),
    /// Rounding decides what the rates are.
    Rounding,
    /// The region is only sampled.
    NoProof(Obstacle),
    /// There is no proof, and no level set passed the sampled checks either.
    NoLevel(Obstacle),
    /// The region was too small to use. It reached this share of the way to the basin's edge, if that was the test.
    TooSmall(Option<f64>),
    /// No controller was designed.
    NoController(Refusal),
    /// There are no runs.
    NoRuns,
    /// No field could be fitted.
    NoField(IdentifyError),
    /// Runs leave the equilibrium at the guess, and come to rest at this one.
    RestsElsewhere(Vec<f64>),
    /// No run shows the motion decaying.
    NoDecay,
    /// The fit is too uncertain to show that the motion decays.
    TooUncertain,
    /// The learned field has no stable equilibrium where the runs are.
    LearnedUnstable,
    /// The region is smaller than the noise. The run of this name fits worst.
    LostInNoise(String),
    /// The flaws of the runs leave no region, and more runs like them would not.
    Flawed,
    /// The states do not determine their rates.
    NoState,
    /// No level set holds the runs that returned and leaves out the others.
    Inseparable,
}

/// Why a Jacobian does not show whether its equilibrium attracts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jacobian {
    /// It is unstable on one side of a kink.
    OneSided,
    /// It is stable, but no longer holds at a ten-millionth of the ranges.
    Narrow,
    /// An eigenvalue's real part cannot be told from zero.
    Marginal,
    /// It is not finite.
    NotFinite,
}

/// What stood in the way of a proof.
#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    /// The linearisation is not stable.
    Linearisation,
    /// A sampled region was asked for.
    NotAsked,
    /// The field is code, which cannot be bounded.
    Code,
    /// The verifier could not decide.
    Undecided(roa_verify::Reason),
    /// The conditions fail at this state.
    Counterexample(Vec<f64>),
    /// V fails to fall arbitrarily close to the equilibrium.
    NoDecrease,
}

impl Cause {
    /// A code for scripts, which later versions keep.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoEquilibrium | Self::NoController(Refusal::NoTrim) => "no-equilibrium",
            Self::EquilibriumOutside(_) => "equilibrium-outside",
            Self::Symmetry(_) => "symmetry",
            Self::Conserved(_) => "conserved-sum",
            Self::LineOfEquilibria(_) => "line-of-equilibria",
            Self::OnFace => "equilibrium-on-face",
            Self::Unstable => "unstable",
            Self::NotShownToAttract(..) => "not-shown-to-attract",
            Self::Rounding => "rounding",
            Self::NoProof(Obstacle::NotAsked) => "sampling-asked-for",
            Self::NoProof(_) => "no-proof",
            Self::NoLevel(_) => "no-level",
            Self::TooSmall(_) => "too-small",
            Self::NoController(Refusal::BeyondLimits(_) | Refusal::AtLimits(_)) => "input-limits",
            Self::NoController(Refusal::NotDifferentiable) => "not-differentiable",
            Self::NoController(Refusal::Unstabilisable) => "unstabilisable",
            Self::NoRuns => "no-runs",
            Self::NoField(_) => "no-field",
            Self::RestsElsewhere(_) => "rests-elsewhere",
            Self::NoDecay => "no-decay",
            Self::TooUncertain => "too-uncertain",
            Self::LearnedUnstable => "learned-unstable",
            Self::LostInNoise(_) => "lost-in-noise",
            Self::Flawed => "flawed-runs",
            Self::NoState => "no-state",
            Self::Inseparable => "inseparable",
        }
    }
}

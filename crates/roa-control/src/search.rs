//! The policies that are worth proving for one trim: the LQR, and ones trained from it to do better.

use crate::demands::Demands;
use crate::design::Design;
use crate::lqr::Regulator;
use crate::{Input, Policy, Refusal, Trim, training, tuning};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::growth::{Family, is_thin};
use roa_math::Observer;
use roa_sim::Ellipsoid;
use roa_verify::{BOXED_STATES, Frame};

/// With more states than this, a trained policy keeps its own quadratic: polynomials take too long.
const FEW_STATES: usize = 4;
/// The steps of training for a linear policy and for a neural one.
const STEPS: [usize; 2] = [1000, 3000];
/// The hidden units of a neural policy. Each costs the proof as much as a term of the plant.
const HIDDEN: usize = 12;
/// Enough bends for every coordinate to read every other.
const BENDS: usize = 4;
/// The share of the natural LQR's slowest rate that a trained policy keeps, so that it is not sluggish.
const DECAY: f64 = 0.1;
/// The slack for a well-damped plant, and for a proof whose boxes multiply with many states.
const SLACK: [f64; 2] = [0.04, 0.1];
/// A network on top of a policy would take most of the time, and seldom wins.
const RICHER: [Family; 2] = [Family::Quadratic, Family::Polynomial];

/// A policy, and where the search for its region should start. Nothing is claimed of it.
#[derive(Debug, Clone)]
pub struct Proposal {
    /// How it was found, in a few words.
    pub name: &'static str,
    /// The control law.
    pub policy: Policy,
    /// A quadratic that falls near the equilibrium under it.
    pub shape: Ellipsoid,
    /// For a thin region, coordinates in which that quadratic is |y|² near the equilibrium.
    pub frame: Option<Frame>,
    /// The families of V that are worth growing from that quadratic.
    pub families: &'static [Family],
}

/// The search for a controller.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// What it is to hold.
    pub trim: &'a Trim<'a>,
    /// Whether its region need only be sampled, which allows richer policies in more states.
    pub sampled: bool,
    /// The seed of every random choice.
    pub seed: u64,
    /// Is told what is being done, and may end the search early.
    pub observer: &'a dyn Observer,
}

impl Search<'_> {
    /// The LQR for Q = I and R = I, clipped to the limits.
    pub fn lqr(&self) -> Result<Proposal, Refusal> {
        let lqr = Regulator::plain(self.trim).or_else(|| Regulator::natural(self.trim));
        let Regulator { gain, shape, .. } = lqr.ok_or_else(|| self.obstacle())?;
        Ok(Proposal {
            name: "LQR",
            policy: self.trim.linear_policy(&gain),
            frame: Frame::of(&shape).filter(|_| self.may_tilt() && is_thin(&shape)),
            families: if self.trim.states() <= BOXED_STATES { &RICHER } else { &[] },
            shape,
        })
    }

    /// Hands over each policy that is worth proving as soon as it is found, the quickest to prove first.
    pub fn run(&self, propose: &mut dyn FnMut(Proposal)) -> Result<(), Refusal> {
        let lqr = self.lqr()?;
        // The LQR's own quadratic is quick, so even a job that is cancelled early has a region.
        propose(Proposal { families: &[], ..lqr.clone() });
        let rng = &mut StdRng::seed_from_u64(self.seed);
        if self.trim.states() > BOXED_STATES && !self.sampled {
            self.tuned(rng).map(&mut *propose);
        } else {
            self.train(rng, propose);
        }
        if !lqr.families.is_empty() && !self.observer.cancelled() {
            propose(lqr);
        }
        Ok(())
    }

    fn train(&self, rng: &mut StdRng, propose: &mut dyn FnMut(Proposal)) -> Option<()> {
        let Self { trim, sampled, .. } = *self;
        let start = Regulator::natural(trim).or_else(|| Regulator::plain(trim))?;
        let (few, mut demands) = (trim.states() <= FEW_STATES, self.demands(&start));
        let first = training::modest(trim, Design::new(trim, &start), &demands, rng)?;
        let mut linear = self.enlarge(first, &demands, rng)?;
        // A thin region needs a frame, and a frame has no faces to lean on.
        let thin = self.may_tilt() && linear.shape(trim).is_some_and(|shape| is_thin(&shape));
        if !thin {
            demands.leans = true;
            linear = self.enlarge(linear.clone(), &demands, rng).unwrap_or(linear);
        }
        self.proposal(&linear, thin, few).map(&mut *propose);

        (few || sampled).then_some(()).filter(|()| !self.observer.cancelled())?;
        // Bends curve too sharply for boxes, and only in the plane can a polynomial follow them.
        let bends = if trim.states() == 2 || thin && sampled { BENDS } else { 0 };
        let neural = self.enlarge(linear.enriched(trim, HIDDEN, bends, rng), &demands, rng)?;
        self.proposal(&neural, thin, few && !(thin && sampled)).map(propose)
    }

    /// In the plane boxes are cheap anyway, and a sampled quadratic needs none.
    fn may_tilt(&self) -> bool {
        let most = if self.sampled { FEW_STATES } else { BOXED_STATES };
        (3..=most).contains(&self.trim.states())
    }

    fn demands(&self, start: &Regulator) -> Demands {
        let pace = -start.modes[0].0;
        let damping = start.modes.iter().map(|&(re, im)| -re / re.hypot(im)).fold(1.0, f64::min);
        let costly = self.trim.states() > FEW_STATES && !self.sampled;
        let slack = damping * SLACK[usize::from(costly)];
        Demands { slack, decay: DECAY * pace, pace, leans: false }
    }

    fn enlarge(&self, design: Design, demands: &Demands, rng: &mut StdRng) -> Option<Design> {
        let neural = design.network.is_some();
        self.observer.announce(if neural {
            "training a neural policy"
        } else {
            "training a linear policy"
        });
        let steps = STEPS[usize::from(neural)];
        training::enlarge(self.trim, design, demands, steps, rng, self.observer)
    }

    fn tuned(&self, rng: &mut StdRng) -> Option<Proposal> {
        self.observer.announce("tuning a linear policy");
        let Regulator { gain, shape, .. } = tuning::tune(self.trim, rng, self.observer)?;
        let policy = self.trim.linear_policy(&gain);
        Some(Proposal { name: "tuned linear policy", policy, shape, frame: None, families: &[] })
    }

    fn proposal(&self, design: &Design, thin: bool, grow: bool) -> Option<Proposal> {
        Some(Proposal {
            name: if design.network.is_some() { "neural policy" } else { "trained linear policy" },
            policy: design.policy(self.trim)?,
            shape: design.shape(self.trim)?,
            frame: design.frame(self.trim).filter(|_| thin),
            families: if grow { &RICHER } else { &[] },
        })
    }

    /// Why there is no regulator.
    fn obstacle(&self) -> Refusal {
        let trim = self.trim;
        let widths: Vec<f64> = trim.inputs.iter().map(Input::half_width).collect();
        let (a, b) = trim.linear(&widths);
        let stuck: Vec<usize> =
            (0..widths.len()).filter(|&input| trim.rooms[input] == 0.0).collect();
        if !(a.is_finite() && b.is_finite()) {
            Refusal::NotDifferentiable
        } else if !stuck.is_empty()
            && Regulator::new(trim, &trim.domain().scales(), &widths).is_some()
        {
            Refusal::AtLimits(stuck)
        } else {
            Refusal::Unstabilisable
        }
    }
}

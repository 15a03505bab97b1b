//! Which flaws are tried on which systems.

use super::flaw::Flaw::{self, *};
use super::flaw::Size::{Marked, Mild};
use super::kind::Kind;
use super::reference;
use super::rig::Rig;
use super::systems::System::{self, *};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// Enough runs that their noise averages out, and only the model's own error is left.
const MANY: Flaw = Runs(200);

/// Flaws that come together, the first of which gives the row, and the systems that get them.
const CROSS: &[(&[Flaw], &[System])] = &[
    (&[Flawless], &[Levitator, Reactor, Wing, Converter, Ship, Car, Drill, Compressor]),
    (&[Flawless], &[Generator, Panels, Thermosyphon, Beam]),
    (&[Flawless, Returning], &[Fishery, Resonator, Laser, Toggle, Trap, Plasma]),
    (&[Runs(5), Returning], &[Levitator, Wing, Ship, Drill]),
    (&[Runs(8)], &[Reactor, Fishery, Car, Toggle]),
    (&[Decays(1)], &[Resonator, Trap]),
    (&[Axes], &[Reactor, Fishery, Laser, Car, Toggle, Plasma]),
    (&[Axes], &[Generator, Panels, Thermosyphon, Beam]),
    (&[Tilted(30)], &[Levitator, Generator, Car, Thermosyphon]),
    (&[Tilted(45)], &[Panels, Beam]),
    (&[Misaligned(20)], &[Laser, Plasma]),
    (&[Misaligned(50)], &[Laser, Plasma]),
    (&[Lag(Mild)], &[Converter, Generator, Compressor, Beam]),
    (&[Lag(Mild), MANY], &[Levitator, Ship]),
    (&[Lag(Marked), Returning], &[Levitator, Reactor, Ship, Car]),
    (&[Lag(Marked), MANY], &[Converter, Compressor]),
    (&[Slew(Mild)], &[Levitator, Ship]),
    (&[Slew(Marked), Returning], &[Converter, Compressor]),
    (&[Slew(Marked)], &[Reactor, Car]),
    (&[Delay(Mild), Returning], &[Converter, Compressor]),
    (&[Delay(Mild), MANY], &[Reactor, Car]),
    (&[Delay(Marked)], &[Levitator, Converter, Ship, Compressor]),
    (&[FilteredChannel(Mild)], &[Wing, Reactor, Drill, Car]),
    (&[FilteredChannel(Marked), Returning], &[Converter, Compressor]),
    (&[FilteredChannel(Marked), MANY], &[Fishery, Toggle]),
    (&[FilteredSensor(Mild), Returning], &[Levitator, Ship]),
    (&[FilteredSensor(Marked)], &[Wing, Levitator, Drill, Ship]),
    (&[FilteredSensor(Marked), Decays(3)], &[Resonator, Trap]),
    (&[DriftUp(Mild)], &[Wing, Drill]),
    (&[DriftUp(Mild), MANY], &[Fishery, Toggle]),
    (&[DriftUp(Marked), Returning], &[Converter, Resonator, Compressor, Trap]),
    (&[DriftUp(Marked), MANY], &[Levitator, Car]),
    (&[DriftUp(Marked)], &[Generator, Thermosyphon]),
    (&[DriftDown(Mild), Returning], &[Reactor, Ship]),
    (&[DriftDown(Marked)], &[Wing, Toggle]),
    (&[TwoRigs(Mild)], &[Converter, Reactor, Compressor, Ship]),
    (&[TwoRigs(Marked)], &[Fishery, Toggle]),
    (&[TwoRigs(Marked), Returning], &[Wing, Drill]),
    (&[Trip(Mild)], &[Reactor, Car]),
    (&[Trip(Marked)], &[Wing, Drill]),
    (&[Trip(Mild), TwoRigs(Marked), Runs(60)], &[Converter, Compressor]),
    (&[PaddedTrip(Mild)], &[Wing, Laser, Ship, Plasma]),
    (&[PaddedTrip(Marked)], &[Fishery, Toggle]),
    (&[PaddedTrip(Marked), TwoRigs(Marked), Runs(60)], &[Levitator, Car]),
    (&[Clipped(Mild)], &[Converter, Fishery, Compressor, Toggle]),
    (&[Clipped(Marked), Returning], &[Levitator, Resonator, Ship, Trap]),
    (&[Push(Mild)], &[Fishery, Wing, Toggle, Drill]),
    (&[Push(Marked), Returning], &[Levitator, Resonator, Car, Trap]),
    (&[Driven(Mild), Decays(3)], &[Wing, Drill]),
    (&[Driven(Marked), Decays(1)], &[Resonator, Trap]),
    (&[Driven(Marked), Returning], &[Converter, Ship]),
    (&[ZeroDrift(Mild)], &[Reactor, Toggle]),
    (&[ZeroDrift(Marked), Returning], &[Fishery, Compressor]),
    (&[ZeroDrift(Marked), Decays(1)], &[Resonator, Trap]),
    (&[Wobble(Mild), Decays(1)], &[Resonator, Trap]),
    (&[Wobble(Marked), Decays(3)], &[Wing, Drill]),
    (&[Wobble(Marked)], &[Levitator, Ship]),
    (&[SecondMode(Mild), Decays(3)], &[Wing, Drill]),
    (&[SecondMode(Marked), Decays(1)], &[Resonator, Trap]),
    (&[Beat(Marked), Decays(3)], &[Resonator, Trap]),
    (&[Quantised(Mild), Decays(3)], &[Resonator, Trap]),
    (&[Quantised(Marked)], &[Reactor, Converter, Car, Compressor]),
    (&[Correlated(Mild)], &[Laser, Panels, Plasma, Beam]),
    (&[Correlated(Marked), Returning], &[Wing, Fishery, Drill, Toggle]),
    (&[ProcessNoise(Mild), Returning], &[Resonator, Reactor, Trap, Ship]),
    (&[ProcessNoise(Marked)], &[Wing, Converter, Drill, Compressor]),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Half {
    /// The systems that the learner's constants may be chosen on.
    Tuned,
    /// The systems that only judge them.
    HeldOut,
}

impl std::fmt::Display for Half {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(if *self == Self::Tuned { "tuned" } else { "held-out" })
    }
}

pub struct Job {
    /// `system/flaw`, with a `+` between several flaws.
    pub name: String,
    pub kind: Kind,
    pub half: Half,
    pub rig: Rig,
}

impl Job {
    fn new(system: System, flaws: &[Flaw]) -> Self {
        let (half, rig) = system.build();
        let names: Vec<String> = flaws.iter().map(|flaw| flaw.name()).collect();
        Self {
            name: format!("{system:?}/{}", names.join("+")).to_lowercase(),
            kind: flaws[0].kind(),
            half,
            rig: flaws.iter().fold(rig, |rig, flaw| flaw.apply(rig)),
        }
    }

    /// Random numbers of its own, whichever other jobs there are.
    pub fn rng(&self, seed: u64) -> StdRng {
        /// That of the FNV hash.
        const PRIME: u64 = 0x100_0000_01b3;
        let mix = |hash: u64, byte| hash.wrapping_mul(PRIME) ^ u64::from(byte);
        StdRng::seed_from_u64(self.name.bytes().fold(seed, mix))
    }
}

pub fn all() -> Vec<Job> {
    let reference = reference::rigs().into_iter().map(|(name, kind, rig)| Job {
        name: format!("reference/{name}"),
        kind,
        half: Half::Tuned,
        rig,
    });
    let cross = CROSS
        .iter()
        .flat_map(|(flaws, systems)| systems.iter().map(|&system| Job::new(system, flaws)));
    reference.chain(cross).collect()
}

//! The systems, each as a flawless rig.
//!
//! These are caricatures in natural units, in which each moves at about one radian in unit time.
//! Raising `p` from 0 to 1 moves the basin's edge by some percent, and mostly inwards.

use super::jobs::Half;
use super::rig::{Quantity, Rig};
use std::f64::consts::PI;

/// Some fifty samples to a swing, for long enough that a well-damped run settles.
const DT: f64 = 0.12;
const HORIZON: f64 = 20.0;
/// A ringing system is logged for longer, at half the rate.
const RINGING_DT: f64 = 0.25;
/// Long logs take the user longer, and more states take more runs.
const RINGING_RUNS: usize = 12;
const RUNS_A_STATE: usize = 15;

/// A system, by its name in the jobs.
#[derive(Debug, Clone, Copy)]
pub enum System {
    Levitator,
    Reactor,
    Wing,
    Converter,
    Fishery,
    Resonator,
    Laser,
    Generator,
    Panels,

    Ship,
    Car,
    Drill,
    Compressor,
    Toggle,
    Trap,
    Plasma,
    Thermosyphon,
    Beam,
}

impl System {
    pub fn build(self) -> (Half, Rig) {
        match self {
            Self::Levitator => (Half::Tuned, levitator()),
            Self::Reactor => (Half::Tuned, reactor()),
            Self::Wing => (Half::Tuned, wing()),
            Self::Converter => (Half::Tuned, converter()),
            Self::Fishery => (Half::Tuned, fishery()),
            Self::Resonator => (Half::Tuned, resonator()),
            Self::Laser => (Half::Tuned, laser()),
            Self::Generator => (Half::Tuned, generator()),
            Self::Panels => (Half::Tuned, panels()),
            Self::Ship => (Half::HeldOut, ship()),
            Self::Car => (Half::HeldOut, car()),
            Self::Drill => (Half::HeldOut, drill()),
            Self::Compressor => (Half::HeldOut, compressor()),
            Self::Toggle => (Half::HeldOut, toggle()),
            Self::Trap => (Half::HeldOut, trap()),
            Self::Plasma => (Half::HeldOut, plasma()),
            Self::Thermosyphon => (Half::HeldOut, thermosyphon()),
            Self::Beam => (Half::HeldOut, beam()),
        }
    }
}

/// A ball under a magnet whose current saturates, in metres. The basin lies between two saddles.
fn levitator() -> Rig {
    let (length, time) = (0.002, 0.02);
    let gap = Quantity::within("gap", 2.0).read_as(0.008, length);
    let speed = Quantity::within("speed", 2.5).read_as(0.0, length / time);
    let pull = "2 - 2*(1 + (1 - 0.1*p)*u)/(1 + 0.25*gap)^2";
    Rig::new([(gap, "speed"), (speed, pull)], 0.08, 14.0)
        .controlled("1.3*gap + 0.8*speed", 0.6)
        .timed_in(time)
}

/// A cooled exothermic tank, in kelvins and mol/L. A hot start runs away beyond the ranges.
fn reactor() -> Rig {
    let heat = Quantity::new("temperature", [-2.0, 3.0]).read_as(350.0, 12.0);
    let feed = Quantity::new("reactant", [-0.8, 0.5]).read_as(0.5, 0.5);
    let states =
        [(heat, "(2 + 0.15*p)*excess - 1.5*temperature + u"), (feed, "-reactant - 0.5*excess")];
    Rig::new(states, 0.05, 9.0)
        .define("excess", "(1 + reactant)*exp(temperature/(1 + temperature/20)) - 1")
        .controlled("-1.5*temperature", 1.0)
        .timed_in(240.0)
}

/// Pitch just under the flutter speed, in degrees. The basin ends at a weakly unstable cycle.
fn wing() -> Rig {
    let (angle, time) = (6.0, 0.025);
    let pitch = Quantity::within("pitch", 1.4).read_as(2.0, angle);
    let rate = Quantity::within("rate", 1.4).read_as(0.0, angle / time);
    let moment = "-pitch - 0.1*pitch^3 - 0.1*(1 - 0.12*p - 1.3*rate^2)*rate";
    Rig::new([(pitch, "rate"), (rate, moment)], RINGING_DT, 70.0).timed_in(time)
}

/// A DC bus with a constant-power load and limited active damping. The basin ends at an unstable cycle.
fn converter() -> Rig {
    let voltage = Quantity::within("voltage", 2.2).read_as(48.0, 9.6);
    let current = Quantity::within("current", 2.2).read_as(20.0, 7.0);
    let states = [
        (voltage, "current + (0.4 + 0.02*p)*voltage/(1 + 0.2*voltage)"),
        (current, "-voltage - 0.15*current + u"),
    ];
    Rig::new(states, DT, 28.0).controlled("-0.8*current", 0.3).timed_in(2e-4)
}

/// A stock that collapses when it is scarce, and its predator, in tonnes over years. A saddle ends the basin.
fn fishery() -> Rig {
    let stock = Quantity::new("stock", [-0.9, 0.8]).read_as(4e4, 4e4);
    let predator = Quantity::new("predator", [-0.8, 1.2]).read_as(900.0, 900.0);
    let states = [
        (stock, "(1 + stock)*(-2*stock*(stock + 0.4 - 0.04*p) - 0.3*predator)"),
        (predator, "0.6*(1 + predator)*(stock - predator)"),
    ];
    Rig::new(states, 0.1, 15.0).timed_in(3e7)
}

/// A micromechanical beam that pulls in, in nanometres. Its damping ratio is 0.015, and a saddle ends the basin.
fn resonator() -> Rig {
    let (length, time) = (150.0, 5e-6);
    let bend = Quantity::new("bend", [-1.4, 2.4]).read_as(0.0, length);
    let speed = Quantity::within("speed", 1.5).read_as(0.0, length / time);
    let states = [(bend, "speed"), (speed, "-bend + (0.5 + 0.025*p)*bend^2 - 0.03*speed")];
    Rig { runs: RINGING_RUNS, ..Rig::new(states, RINGING_DT, 220.0).timed_in(time) }
}

/// Two modes that pump each other, in millivolts. Either decays alone, so the axes show no coupling.
fn laser() -> Rig {
    let [a, b] = ["a", "b"].map(|name| Quantity::within(name, 2.2).read_as(0.0, 40.0));
    Rig::new([(a, "-a + 0.7*a*b^2"), (b, "-0.7*b + 0.5*a^2*b - 0.1*b^2")], 0.06, 10.0)
        .timed_in(1e-7)
}

/// A machine on a stiff grid, with its field winding and a stabiliser. A saddle ends the basin.
fn generator() -> Rig {
    let time = 0.15;
    let angle = Quantity::within("angle", 2.0).read_as(0.8, 1.0);
    let slip = Quantity::within("slip", 1.5).read_as(0.0, 1.0 / time);
    let flux = Quantity::within("flux", 0.4).read_as(1.1, 1.1);
    let states = [
        (angle, "slip"),
        (slip, "(1 + 0.03*p)*sin(0.8) - (1 + flux)*sin(angle + 0.8) - 0.4*slip"),
        (flux, "0.5*(0.25*(cos(angle + 0.8) - cos(0.8)) - flux + u)"),
    ];
    let rig = Rig::new(states, 0.15, 25.0).controlled("0.5*slip", 0.2).timed_in(time);
    Rig { runs: 3 * RUNS_A_STATE, ..rig }
}

/// Two like panels that snap through, joined by a spring, in millimetres. Their normal modes are at 45 degrees.
fn panels() -> Rig {
    let (length, time) = (3.0, 0.004);
    let [x, y] = ["x", "y"].map(|name| Quantity::within(name, 1.8).read_as(0.0, length));
    let [v, w] = ["v", "w"].map(|name| Quantity::within(name, 1.4).read_as(0.0, length / time));
    let states = [
        (x, "v"),
        (v, "-x + (0.55 + 0.04*p)*x^3 + 0.3*(y - x) - 0.45*v"),
        (y, "w"),
        (w, "-y + (0.55 + 0.04*p)*y^3 + 0.3*(x - y) - 0.45*w"),
    ];
    let rig = Rig::new(states, 0.15, 22.0).timed_in(time);
    Rig { runs: 4 * RUNS_A_STATE, settable: vec![0, 2], ..rig }
}

/// Roll with a list and stabilising fins, in degrees. It capsizes beyond either of two saddles.
fn ship() -> Rig {
    let (angle, time) = (40.0, 2.2);
    let roll = Quantity::within("roll", 1.5).read_as(3.0, angle);
    let rate = Quantity::within("rate", 1.4).read_as(0.0, angle / time);
    let moment = "-roll + 0.12*roll^2 + (0.8 + 0.07*p)*roll^3 - 0.12*rate - 0.1*rate*abs(rate) + u";
    Rig::new([(roll, "rate"), (rate, moment)], DT, HORIZON)
        .controlled("-0.6*rate - 0.3*roll", 0.25)
        .timed_in(time)
}

/// Sideslip and yaw with steering assistance, in radians. The rear tyres let go beyond two saddles.
fn car() -> Rig {
    let slip = Quantity::within("slip", 3.2).read_as(0.0, 0.06);
    let yaw = Quantity::within("yaw", 2.8).read_as(0.0, 0.3);
    Rig::new([(slip, "0.5*(front + rear) - yaw"), (yaw, "1.2*(front - rear)")], 0.08, 14.0)
        .define("front", "-tanh(slip + 0.5*yaw - u)")
        .define("rear", "-(0.8 - 0.03*p)*tanh(1.7*(slip - 0.5*yaw))")
        .controlled("-0.5*yaw", 0.3)
        .timed_in(0.2)
}

/// The twist of a drill string whose friction falls with speed, in radians. The basin ends at a weakly unstable cycle.
fn drill() -> Rig {
    let (angle, time) = (2.5, 0.8);
    let twist = Quantity::within("twist", 2.2).read_as(14.0, angle);
    let rate = Quantity::within("rate", 2.2).read_as(0.0, angle / time);
    let torque = "-twist - 0.5*rate + (0.38 + 0.012*p)*(1 - exp(-rate))";
    Rig::new([(twist, "rate"), (rate, torque)], RINGING_DT, 65.0).timed_in(time)
}

/// Flow and pressure left of the surge line, held by a valve, in kg/s and pascals. The basin ends at an unstable cycle.
fn compressor() -> Rig {
    let flow = Quantity::within("flow", 1.8).read_as(0.45, 0.1);
    let pressure = Quantity::within("pressure", 1.8).read_as(1.8e5, 9e3);
    let states = [
        (flow, "(0.5 + 0.025*p)*flow - 0.15*flow^2 - 0.02*flow^3 - pressure + u"),
        (pressure, "flow - 3*(sqrt(1 + 0.1*pressure) - 1)"),
    ];
    Rig::new(states, DT, 26.0).controlled("-flow", 0.35).timed_in(0.012)
}

/// Two genes that repress each other, in nmol/L over hours. A saddle parts this state from its mirror image.
fn toggle() -> Rig {
    let high = Quantity::new("high", [-2.5, 1.5]).read_as(314.0, 120.0);
    let low = Quantity::new("low", [-0.38, 2.6]).read_as(13.4, 35.0);
    let states = [
        (high, "(3 - 0.1*p)/(1 + (low + 0.382)^2) - high - 2.618"),
        (low, "3/(1 + (high + 2.618)^2) - low - 0.382"),
    ];
    Rig::new(states, DT, HORIZON).timed_in(2700.0)
}

/// A bead in an optical trap, in metres. Its damping ratio is 0.01, and the ranges end the basin.
fn trap() -> Rig {
    let (length, time) = (4e-7, 3e-5);
    let place = Quantity::within("place", 2.0).read_as(0.0, length);
    let speed = Quantity::within("speed", 1.8).read_as(0.0, length / time);
    let force = "-place*exp(-(0.25 + 0.04*p)*place^2) - 0.02*speed - 0.015*speed*abs(speed)";
    let rig = Rig::new([(place, "speed"), (speed, force)], RINGING_DT, 260.0).timed_in(time);
    Rig { runs: RINGING_RUNS, ..rig }
}

/// Two magnetic modes, in teslas. Either decays alone, so the axes show no coupling.
fn plasma() -> Rig {
    let [m, n] = ["m", "n"].map(|name| Quantity::within(name, 2.6).read_as(0.0, 1e-3));
    Rig::new([(m, "-0.9*m - 0.1*m^3 - 1.3*m*n"), (n, "-1.2*n + 0.5*m^2*n")], 0.05, 8.0)
        .timed_in(3e-3)
}

/// A convection loop with a trimmed heater, in g/s and kelvins. Beyond a saddle the flow reverses.
fn thermosyphon() -> Rig {
    let flow = Quantity::within("flow", 3.0).read_as(24.0, 12.0);
    let across = Quantity::within("across", 3.5).read_as(3.0, 1.5);
    let upward = Quantity::within("upward", 4.0).read_as(6.0, 1.5);
    let states = [
        (flow, "1.5*(across - flow)"),
        (across, "0.5*(flow - across - (2 + flow)*upward)"),
        (upward, "0.5*(2*(flow + across) + flow*across - upward + 0.2*p + u)"),
    ];
    let rig = Rig::new(states, DT, HORIZON).controlled("-0.6*upward", 1.0).timed_in(45.0);
    Rig { runs: 3 * RUNS_A_STATE, ..rig }
}

/// A ball on a beam whose motor saturates, in centimetres and degrees. The ranges end most of the basin.
fn beam() -> Rig {
    let (length, angle, time) = (25.0, 0.3 * 180.0 / PI, 0.35);
    let ball = Quantity::within("ball", 1.5).read_as(50.0, length);
    let speed = Quantity::within("speed", 0.9).read_as(0.0, length / time);
    let tilt = Quantity::within("tilt", 1.0).read_as(0.0, angle);
    let rate = Quantity::within("rate", 1.4).read_as(0.0, angle / time);
    let states = [
        (ball, "speed"),
        (speed, "0.065*ball*rate^2 - sin(0.3*tilt)/0.3"),
        (tilt, "rate"),
        (rate, "(1 - 0.08*p)*u - 0.4*ball*cos(0.3*tilt)"),
    ];
    let rig = Rig::new(states, DT, HORIZON).timed_in(time);
    let rig = rig.controlled("1.2*ball + 2.2*speed - 3.2*tilt - 2.6*rate", 2.5);
    Rig { runs: 4 * RUNS_A_STATE, settable: vec![0, 2], ..rig }
}

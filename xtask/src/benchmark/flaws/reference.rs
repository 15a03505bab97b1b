//! Thirteen rigs on which the learner was first seen to fail, but for two sound ones to compare with.
//!
//! They are written in the lab's units, with flaws of their own sizes.

use super::kind::Kind;
use super::rig::{Change, Quantity, Rig};
use super::sensor::Sensor;
use super::starts::{Starts, on_axis};

pub fn rigs() -> [(&'static str, Kind, Rig); 13] {
    let returning = || Rig { starts: Starts::Returning, ..pendulum() };
    let tripped = Rig {
        runs: 60,
        starts: Starts::Uniform(0.6),
        change: Change::Step { at: 0.8, to: -0.2 },
        trip: Some(0.6),
        ..pendulum()
    };
    let filtered_angle = Rig {
        noise: 0.002,
        derives_speed: true,
        sensors: vec![Sensor::Filter { state: 0, lag: 0.04 }],
        ..returning()
    };
    let wobble = Sensor::Wobble { size: 0.003, frequency: 0.37 };
    [
        ("flawless", Kind::Flawless, returning()),
        ("axes-2", Kind::Axes, axes_2()),
        ("axes-3", Kind::Axes, axes_3()),
        ("axes-4", Kind::Axes, axes_4()),
        ("tripped", Kind::Trip, tripped),
        ("filtered-angle", Kind::FilteredSensor, filtered_angle),
        ("filtered-channel", Kind::FilteredChannel, filtered_channel()),
        ("actuator-lag", Kind::Lag, Rig { runs: 200, ..pendulum().lagged(0.03) }),
        ("slew-limit", Kind::Slew, returning().slewed(0.015, 100.0)),
        ("drifting-load", Kind::Drift, drifting_load()),
        ("ring", Kind::Decay, ring()),
        (
            "ring-zero-drift",
            Kind::ZeroDrift,
            Rig { sensors: vec![Sensor::ZeroDrift(0.01)], ..ring() },
        ),
        ("ring-wobble", Kind::Wobble, Rig { sensors: vec![wobble], ..ring() }),
    ]
}

/// Held upright by a motor too weak to lift it.
fn pendulum() -> Rig {
    let states = [
        (Quantity::within("th", 2.0), "w"),
        (Quantity::within("w", 8.0), "19.62*sin(th) - 0.5*w + (1 + p)*u"),
    ];
    Rig::new(states, 0.02, 3.0).controlled("-50*th - 9*w", 15.0)
}

/// One long decay with a damping ratio of 0.0023, as a video gives it.
fn ring() -> Rig {
    let states =
        [(Quantity::within("x", 0.8), "v"), (Quantity::within("v", 2.4), "-8.3*x - 0.0133*v")];
    Rig {
        noise: 0.00125,
        starts: Starts::Given(vec![0.6, 0.0]),
        derives_speed: true,
        ..Rig::new(states, 1.0 / 30.0, 330.0)
    }
}

fn filtered_channel() -> Rig {
    let states =
        [(Quantity::within("x", 3.0), "-y"), (Quantity::within("y", 4.0), "x + (x^2 - 1)*y")];
    let sensors = vec![Sensor::Filter { state: 1, lag: 0.15 }];
    Rig { runs: 200, sensors, ..Rig::new(states, 0.05, 12.0) }
}

fn drifting_load() -> Rig {
    let states = [
        (Quantity::within("a", 2.5), "w"),
        (Quantity::within("w", 2.0), "(1 + p)*sin(pi/3) - sin(a + pi/3) - 0.5*w"),
    ];
    Rig { runs: 200, change: Change::Drift(0.02), ..Rig::new(states, 0.1, 20.0) }
}

fn axes_2() -> Rig {
    let states = [
        (Quantity::within("x", 3.0), "-x + 1.2*x*y"),
        (Quantity::within("y", 3.0), "-1.5*y + 1.2*x*y"),
    ];
    along_axes(Rig::new(states, 0.05, 8.0), &[0, 1], [0.56, 1.68, 2.8])
}

fn axes_3() -> Rig {
    let states = [
        (Quantity::within("roll", 4.0), "1.2*pitch*yaw - roll"),
        (Quantity::within("pitch", 4.0), "roll*yaw - 0.8*pitch"),
        (Quantity::within("yaw", 4.0), "0.9*roll*pitch - 0.7*yaw"),
    ];
    along_axes(Rig::new(states, 0.05, 8.0), &[0, 1, 2], [1.2, 2.5, 3.8])
}

fn axes_4() -> Rig {
    let states = [
        (Quantity::within("x", 2.0), "u"),
        (Quantity::within("u", 2.0), "(2.5*y^2 - 1)*x - 0.4*u"),
        (Quantity::within("y", 2.0), "v"),
        (Quantity::within("v", 2.0), "(2.5*x^2 - 1.2)*y - 0.5*v"),
    ];
    along_axes(Rig::new(states, 0.15, 25.0), &[0, 2], [0.6, 1.2, 1.9])
}

fn along_axes(rig: Rig, axes: &[usize], distances: [f64; 3]) -> Rig {
    let values = || distances.into_iter().chain(distances.map(|distance| -distance));
    let starts = axes.iter().flat_map(|&axis| on_axis(rig.states.len(), axis, values()));
    Rig { starts: Starts::Given(starts.collect()), ..rig }
}

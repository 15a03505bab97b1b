use roa_lyap::paper::{Labels, LevelSet, decay_rate};
use roa_nn::UNOBSERVED;
use roa_sim::{Domain, Ellipsoid, Trajectory};

use crate::rng;

fn square() -> (Domain, Ellipsoid) {
    let domain = Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap();
    (domain, Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.01))
}

/// A spiral from this radius, which grows at this rate.
fn spiral(radius: f64, growth: f64, duration: f64) -> Trajectory {
    let times = roa_sim::regular_times(0.02, duration);
    let state =
        |t: &f64| [(9.0 * t).cos(), (9.0 * t).sin()].map(|x| radius * (growth * t).exp() * x);
    Trajectory::new(times.clone(), times.iter().flat_map(state).collect()).unwrap()
}

#[test]
fn pretraining_gives_the_safe_region_in_any_units_and_dimension() {
    for radii in [&[0.1][..], &[300.0, 0.02], &[0.2; 6]] {
        let centre: Vec<f64> = radii.iter().map(|radius| 50.0 * radius).collect();
        let ranges: Vec<[f64; 2]> = radii.iter().map(|r| [45.0 * r, 60.0 * r]).collect();
        let domain = Domain::from_ranges(&ranges).unwrap();
        let safe = Ellipsoid::ball(&centre, radii, 1.0);
        let set = LevelSet::pretrained(&domain, &safe, &mut rng(0)).unwrap();
        let radius = (set.volume() / safe.volume()).powf(1.0 / radii.len() as f64);
        assert!((radius - 1.0).abs() < 0.1, "{radius}");
        let starts = set.sample_gap(10, &mut rng(1));
        assert_eq!(starts.len(), 10 * radii.len());
        assert!(set.values(&starts).iter().all(|&v| set.level() < v && v <= 3.0 * set.level()));
    }
}

#[test]
fn growth_takes_in_the_stable_runs_and_no_unstable_start() {
    let (domain, floor) = square();
    let (stable, lost) = (spiral(0.5, -0.2, 20.0), spiral(0.6, 0.2, 2.0));
    let labels = Labels::new(&domain, &floor, &[&stable], lost.start(), lost.states());
    let mut set = LevelSet::pretrained(&domain, &floor.with_level(0.04), &mut rng(0)).unwrap();
    set.grow(&[0.0; 2], &labels, 600, &mut rng(1), UNOBSERVED).unwrap();
    let radius = (set.volume() / std::f64::consts::PI).sqrt();
    assert!((0.45..0.6).contains(&radius), "{radius}");
    assert!(set.values(lost.start())[0] > set.level());
    assert!(set.gap_volume() < 0.35 * set.volume());
}

#[test]
fn the_decay_rate_is_that_of_the_squared_distance() {
    let (domain, floor) = square();
    assert!((decay_rate(&domain, &floor, &spiral(0.5, -0.7, 30.0)).unwrap() - 1.4).abs() < 1e-9);
    assert_eq!(decay_rate(&domain, &floor, &spiral(0.005, -0.7, 1.0)), None);
}

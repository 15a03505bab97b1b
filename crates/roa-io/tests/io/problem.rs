use proptest::prelude::*;
use roa_io::{Problem, catalogue};
use std::f64::consts::{PI, TAU};

const CUBIC: &str = "[[state]]\nname = \"x\"\nrange = [-2, 2]\nrate = \"-x + x^3\"\n";

fn fault(text: &str) -> String {
    Problem::parse(text, "p.toml").unwrap_err().to_string()
}

#[test]
fn the_catalogue_holds_every_shipped_file_and_each_is_valid() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/problems")).unwrap();
    assert_eq!(folder.count(), catalogue::names().len());
    for name in catalogue::names() {
        catalogue::problem(name).unwrap().equations().unwrap();
    }
    assert!(catalogue::problem("cubik").unwrap_err().cause.contains("did you mean `cubic`"));
}

#[test]
fn every_key_arrives() {
    let text = r#"
        [[state]]
        name = "a"
        range = ["-pi", "pi"]
        period = "2*pi"
        equilibrium = "tilt"
        unit = "rad"
        safe_radius = 0.2
        start = [-1, 1]
        [[state]]
        name = "w"
        range = [-4, 4.5]
        derivative_of = "a"
        rate = "pull - k*w"
        safe_radius = 0.4
        start = 0
        [parameters]
        tilt = "pi/k"
        k = 6
        [definitions]
        pull = "-sin(a - tilt)"
        [experiments]
        budget = 1e2
        dt = "1/20"
        horizon = 10
        noise = [0.1, 0.2]
        risk = 0.05
        timeout = 1.5
        jitter = 0.25
    "#;
    let problem = Problem::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")), "p").unwrap();
    let angle = &problem.space().states()[0];
    assert_eq!((angle.range, angle.period), ([-PI, PI], Some(TAU)));
    assert_eq!((angle.equilibrium, angle.unit.as_deref()), (Some(PI / 6.0), Some("rad")));
    let rates = problem.equations().unwrap().function(problem.space()).unwrap();
    assert_eq!(rates.values(&[PI / 6.0, 2.0]), [2.0, -12.0]);
    let settings = problem.learn_settings();
    assert_eq!(settings.protocol.map(|p| (p.budget, p.dt, p.horizon)), Some((100, 0.05, 10.0)));
    assert_eq!((settings.risk, settings.safe_radii), (0.05, Some(vec![0.2, 0.4])));
    assert_eq!(settings.start_ranges, [Some([-1.0, 1.0]), Some([0.0, 0.0])]);
    assert_eq!((problem.noise(), problem.jitter()), (&[0.1, 0.2][..], 0.25));
    assert_eq!(problem.timeout().unwrap().as_millis(), 1500);
}

#[test]
fn faults_name_their_place_and_cause() {
    let experiments = |lines: &str| format!("{CUBIC}[experiments]\n{lines}\n");
    let cases = [
        (CUBIC.replace("range", "rnage"), "p.toml:3:1: unknown key `rnage`; did you mean `range`?"),
        (
            CUBIC.replace("state", "states"),
            "p.toml:1:3: unknown key `states`; did you mean `state`?",
        ),
        (CUBIC.replace("[[state]]", "[state]"), "double brackets"),
        (CUBIC.replace("x^3", "y^3"), "p.toml:4:14: in `rate`"),
        (CUBIC.replace("x^3", "y^3"), "\n    -x + y^3\n         ^"),
        (CUBIC.replace("-2, 2", "2, -2"), "p.toml:3:9: state `x`: the range [2, -2]"),
        (CUBIC.replace("-2, 2", "-1,5, 1,5"), "p.toml:3:9: `range` must be two numbers"),
        (CUBIC.replace("-2, 2", "nan, 2"), "p.toml:3:10: `range` must be a finite number, not nan"),
        (CUBIC.replace("\"x\"", "x"), "p.toml:2:8: this is not TOML"),
        (CUBIC.replace("range = [-2, 2]", ""), "p.toml:1:1: this `state` needs `range`"),
        (format!("{CUBIC}start = 3"), "p.toml:5:9: `start` must be within"),
        (format!("{CUBIC}[parameters]\nx = 1"), "p.toml:6:5: `x` is the name of something else"),
        (format!("{CUBIC}[definitions]\na = \"b\"\nb = \"a\""), "p.toml:6:5: `a` rests on"),
        (experiments("budget = 2.5"), "p.toml:6:10: `budget` must be a whole number"),
        (experiments("dt = 1\nhorizon = 2"), "p.toml:7:11: horizon must be between"),
        (experiments("noise = [1, 2]"), "one for each of the 1 states"),
        (experiments("noise = -1"), "0 or more, not -1"),
        (CUBIC.replace("name = ", "name =\u{a0}"), "(U+00A0) again as a plain space"),
        (CUBIC.replace('\n', "\r"), "not CR alone"),
        (String::new(), "each is a [[state]] table"),
        (format!("a = {}", "[".repeat(100_000)), "this is not TOML"),
        (" ".repeat(5 << 20), "at most 4 MB"),
    ];
    for (text, expected) in cases {
        assert!(fault(&text).contains(expected), "{} lacks {expected}", fault(&text));
    }
}

#[test]
fn rates_are_needed_only_when_asked_for() {
    let value = serde_json::json!({"state": [{"name": "x", "range": [0, 1.5], "rate": null}]});
    let problem = Problem::from_value(&value).unwrap();
    assert_eq!(problem.space().states()[0].range, [0.0, 1.5]);
    assert_eq!(problem.equations().unwrap_err().cause, "state `x` has no `rate`");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_read_or_blamed_at_a_line_that_it_has(
        at in 0..330_usize, cut in 0..12_usize, patch in "[\\[\\]\"'=,.\n\r\\\\é0-9a-z(){}^-]{0,6}",
    ) {
        let mut text = catalogue::text("van-der-pol").unwrap().to_owned();
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &patch);
        if let Err(error) = Problem::parse(&text, "p") {
            prop_assert!(error.place.unwrap().0 <= text.split('\n').count());
        }
    }
}

#[test]
fn a_name_has_one_meaning() {
    let state = "[[state]]\nname = \"e\"\nrate = \"-e + k*e^3\"\n";
    let hidden = fault(&format!("{state}range = [-1, 1]\n[parameters]\nk = \"e\""));
    assert!(hidden.starts_with("p.toml:6:5") && hidden.contains("`e` is a state"), "{hidden}");
    assert!(fault(&format!("{state}range = [-1, \"e\"]\n[parameters]\nk = 1")).contains("exp(1)"));
    let defined = format!("{CUBIC}[definitions]\npi = \"3*x\"\n[parameters]\nk = \"2*pi\"");
    assert!(fault(&defined).contains("`pi` is a definition"));

    let parameter = "[[state]]\nname = \"x\"\nrange = [-1, \"e\"]\n[parameters]\ne = 0.5";
    assert_eq!(Problem::parse(parameter, "p").unwrap().space().states()[0].range, [-1.0, 0.5]);
}

#[test]
fn an_unquoted_decimal_is_the_number_that_is_written() {
    let evidence = |table: &str, a: &str| {
        let state = "[[state]]\nname = \"x\"\nrange = [-1, 1]\nrate = \"-x + 2e17*(a - 1)*x\"";
        let problem = Problem::parse(&format!("{state}\n[{table}]\na = {a}"), "p").unwrap();
        let (equations, settings) = (problem.equations().unwrap(), problem.certify_settings());
        roa_core::certify(problem.space(), equations, &settings, &()).unwrap().model.evidence()
    };
    for table in ["parameters", "definitions"] {
        // Each of these makes x' = x.
        for a in ["1.00000000000000001", "+1.000_000_000_000_000_01", "100000000000000001e-17"] {
            assert_eq!(evidence(table, a), roa_core::Evidence::None, "{a} in {table}");
        }
        assert_eq!(evidence(table, "1.00000000000000000"), roa_core::Evidence::Proved);
    }
}

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_expr::{Graph, MAX_LENGTH, MAX_NESTING, Op, is_name, names};

use crate::{parse, value};

#[test]
fn equations_follow_mathematics() {
    for (text, expected) in [
        ("-x^2", -9.0),
        ("2^3^2", 512.0),
        ("2**3**2", 512.0),
        ("2^-1", 0.5),
        ("y^n", -8.0),
        ("y^-2", 0.25),
        ("y^(n - 1)", 4.0),
        ("y^(6/2)", -8.0),
        ("x - y - 1", 4.0),
        ("12/x/2", 2.0),
        ("1e-3*1E+3 + .5 + 2.", 3.5),
        ("θ × −x", -6.0),
        ("x*-y\n + +1", 7.0),
        ("clip(x, y, 1) + min(x, y) + max(x, y) + abs(y)", 4.0),
        ("cos(0) + ln(1) + arcsin(0) + 4^0.5 + 0^1.5 + y^0", 4.0),
        ("sat(x) + 10*sat(y) + 100*sat(gamma*5)", 41.0),
        ("sat(x, 2.5) + 10*sat(y, 1.5)", -12.5),
        ("sat(x, -1, 2) + 10*sat(y, -1, 2)", -8.0),
        ("relu(x) + relu(y)", 3.0),
        ("hypot(x, 2*y) + cbrt(4*y) + cbrt(9*x)", 6.0),
        ("arctan2(0, y)/pi + atan2(y, 0)/pi + sigmoid(0)", 1.0),
        ("arcsinh(0) + arccosh(1) + arctanh(0)", 0.0),
    ] {
        assert_eq!(value(text, 3.0, -2.0), expected, "{text}");
    }
}

#[test]
fn faults_are_placed_and_explained() {
    for (text, position, cause) in [
        ("", 0, "empty"),
        ("2x", 1, "`2*x`"),
        ("x y", 2, "`x*y`"),
        ("θ + 0,5", 5, "not a comma"),
        ("x + gama", 4, "did you mean `gamma`"),
        ("Sin(x)", 0, "did you mean `sin`"),
        ("sin x", 0, "is a function"),
        ("x(1 + y)", 0, "not a function"),
        ("clip(x, 1)", 0, "3 arguments"),
        ("sin()", 0, "1 argument, not 0"),
        ("min(x,)", 6, "expected a number"),
        ("2*(x + 1", 2, "never closed"),
        ("x)", 1, "closes nothing"),
        ("x + ", 3, "ends"),
        ("x²", 1, "`^`"),
        ("1e999", 0, "too large"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.position == position && error.message.contains(cause), "{text}: {error}");
    }
    assert!(parse("θ + $").unwrap_err().to_string().ends_with("\n    θ + $\n        ^"));
}

#[test]
fn the_users_names_win() {
    let graph = Graph::new(1);
    let scope: HashMap<_, _> = ["e", "pi", "max"].map(|k| (k.to_owned(), graph.inputs()[0])).into();
    let term = graph.parse("e + pi + max(max, 0)", &scope).unwrap();
    assert_eq!(graph.function(&[term]).values(&[2.0]), [6.0]);
    assert_eq!(names("b*sin(a) + 1e3*b - pi").unwrap(), ["b", "a", "pi"]);
    assert!(is_name("ω_1") && !is_name("1x") && !is_name("a b") && !is_name(""));
}

#[test]
fn limits_are_refused_and_what_is_within_them_works() {
    let nested = |depth| format!("{}x{}", "abs(".repeat(depth), ")".repeat(depth));
    assert_eq!(value(&nested(MAX_NESTING), -1.0, 0.0), 1.0);
    for text in [nested(MAX_NESTING + 1), "-".repeat(100_000), "x^".repeat(100_000)] {
        assert!(parse(&text).unwrap_err().message.contains("nested"));
    }
    assert!(parse(&"x".repeat(MAX_LENGTH + 1)).unwrap_err().message.contains("longer"));
    assert_eq!(value(&format!("x{}", "+x".repeat(49_999)), 1.0, 0.0), 50_000.0);
}

#[test]
fn only_exact_numbers_are_marked_exact() {
    let exact = |text| matches!(parse(text).unwrap().ops(), [Op::Constant { exact: true, .. }]);
    for text in ["3", "0.25", "1e3", "0.000", "n/4 - 1", "0*sin(x)"] {
        assert!(exact(text), "{text}");
    }
    for text in ["0.1", "pi", "gamma", "1/3", "0.50000000000000000001", "1e-400", "2^60 + 1"] {
        assert!(!exact(text), "{text}");
    }
}

#[test]
fn nothing_hides_an_undefined_value() {
    for text in ["0*atanh(2*y)", "0*acosh(y)", "0*atan2(x, x)", "0*log10(y)", "relu(log2(y))"] {
        assert!(value(text, 0.0, -1.0).is_nan(), "{text}");
    }
    for text in ["0*(1/x)", "log(y)^0", "min(1, sqrt(y))", "max(sqrt(y), 1)", "y^1.5", "x/x"] {
        assert!(value(text, 0.0, -1.0).is_nan(), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_placed(text in r"([xyθe0-9.,:\[()*/^+ -]|sin\(|clip\(|sat\(|np|\PC){0,12}") {
        match parse(&text) {
            Ok(function) => prop_assert_eq!(function.jacobian().values(&[0.5, 2.0]).len(), 2),
            Err(error) => prop_assert!(error.position <= text.chars().count()),
        }
    }
}

#[test]
fn the_manuals_example_of_an_error_is_the_real_one() {
    let error = parse("x + gama*y").unwrap_err().to_string();
    let manual = include_str!("../../../../docs/equations.md").replace("\r\n", "\n");
    assert!(manual.contains(&error), "{error}");
}

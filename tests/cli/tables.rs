//! Tables as people save them give the clean table's runs, or an error that says why.

use crate::support::{Outcome, Sandbox, column, number, rows};

/// With `table` as `d.csv`, whose target is `y`, and further lines of `[data]`.
fn sandbox(table: &str, data: &str) -> Sandbox {
    let target = if data.contains("target") { "" } else { "target = 'y'" };
    let train = "epochs = 300\nlearning_rate = 0.05";
    let sandbox = Sandbox::with(&format!("[data]\npath = 'd.csv'\n{target}\n{data}\n[train]\n{train}\n"));
    sandbox.write("d.csv", table);
    sandbox
}

fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(row)).map(|line| line + "\n").collect()
}

/// 40 rows that go through the `lines` in turn.
fn repeated(header: &str, lines: &[&str]) -> String {
    table(header, 40, |row| lines[row % lines.len()].to_owned())
}

/// Equal ids mean the same rows, inputs and classes.
#[track_caller]
fn ids(sandbox: &Sandbox) -> Vec<String> {
    column(&rows(&sandbox.ok("plan e.toml --csv").stdout), "run").into_iter().map(str::to_owned).collect()
}

/// Returns the plan of `messy`.
#[track_caller]
fn assert_same_runs(messy: &str, clean: &str, data: &str) -> Outcome {
    let messy = sandbox(messy, data);
    assert_eq!(ids(&messy), ids(&sandbox(clean, data)));
    messy.ok("plan e.toml")
}

fn export(sandbox: &Sandbox) {
    sandbox.ok("run e.toml --out out");
    sandbox.ok("export out --to m.safetensors");
}

fn predict(sandbox: &Sandbox, table: &str) -> Outcome {
    sandbox.write("new.csv", table);
    sandbox.gradsweep("predict m.safetensors new.csv")
}

#[track_caller]
fn assert_predictions(outcome: &Outcome, expected: &[f64]) {
    let predicted: Vec<f64> = rows(&outcome.stdout).iter().map(|row| number(row, "prediction")).collect();
    let are_near = predicted.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.1);
    assert!(are_near && predicted.len() == expected.len(), "{predicted:?}\n{}", outcome.stderr);
}

#[test]
fn a_stated_decimal_comma_separates_no_cells() {
    let points = table("", 12, |row| format!("{}.209;{}.63", row % 5, row + 1));
    let expected = ids(&sandbox(&points, "target = -1"));
    let commas = points.replace('.', ",");
    let quoted = table("", 12, |row| format!("\"{},209\",\"{},63\"", row % 5, row + 1));
    for file in [&commas, &commas.replace(';', "\t"), &commas.replace(';', " "), &quoted] {
        assert_eq!(ids(&sandbox(file, "target = -1\ndecimal = ','")), expected, "{file}");
    }
    assert_eq!(ids(&sandbox(&commas, "target = -1")), expected);
    for (header, data) in [("", "decimal = ','"), ("Mass, kg", "decimal = ','"), ("", ""), ("y", "")] {
        let features = table("x;z", 12, |row| format!("{},209;1", row % 5));
        let apart = sandbox(&features, &format!("target_path = 't.csv'\ndrop = 1\n{data}"));
        apart.write("t.csv", table(header, 12, |row| format!("{},63", row + 1)));
        assert_eq!(ids(&apart), expected, "{header} {data}");
    }
}

#[test]
fn numbers_that_are_spelt_apart_are_different_classes() {
    let labels = ["007", "07", "7", "1.1", "1.10", "7.0"];
    let sandbox =
        sandbox(&table("x,y", 60, |row| format!("k{},{}", row % 6, labels[row % 6])), "task = 'classification'");
    sandbox.ok("init d.csv --target y --to i.toml");
    sandbox.ok("plan i.toml").says("5 classes");
    export(&sandbox);
    let predicted = rows(&predict(&sandbox, "x\nk0\nk1\nk2\nk3\nk4\nk5\n").stdout);
    assert_eq!(column(&predicted, "prediction"), ["007", "07", "7", "1.1", "1.10", "7"]);
}

#[test]
fn codes_and_versions_are_categories_in_training_and_in_predictions() {
    let versions = sandbox(&repeated("v,y", &["3.1,0.5", "3.10,9.5", "3.2,4.5"]), "categorical = 'v'");
    export(&versions);
    assert_predictions(&predict(&versions, "v\n3.10\n3.1\n3.20\n"), &[9.5, 0.5, 4.5]);

    let codes = sandbox(&repeated("code,y", &["007,0.5", "010,9.5", "100,4.5"]), "");
    codes.ok("plan e.toml").says("leading zeros");
    export(&codes);
    assert_predictions(&predict(&codes, "code\n010\n007\n100\n"), &[9.5, 0.5, 4.5]);
    assert_predictions(&predict(&codes, "code\n7\n10\n").says("read `7` as `007`"), &[0.5, 9.5]);
    predict(&codes, "code\n8\n").says("no training row has `8`");
}

#[test]
fn zeros_that_only_pad_change_nothing() {
    let ages = table("age,y", 60, |row| format!("{},{row}.5", row * 7 % 50 + 1));
    assert_same_runs(&ages.replace("\n8,", "\n08,"), &ages, "");
    let months = |width: usize| table("month,y", 48, |row| format!("{:0width$},{row}.5", row % 12 + 1));
    assert_same_runs(&months(2), &months(1), "categorical = 'month'");
    let doses = repeated("dose,y", &["0.25,a", "0.5,b", "10.5,a", "2,b"]);
    assert_same_runs(&doses.replace(".5", ".50"), &doses, "categorical = 'dose'");

    let plain = sandbox(&repeated("code,y", &["7,0.5", "8,9.5"]), "categorical = 'code'");
    export(&plain);
    assert_predictions(&predict(&plain, "code\n008\n007\n").says("read `008` as `8`"), &[9.5, 0.5]);
}

#[test]
fn one_value_and_gaps_are_two_values() {
    for (ticked, not) in [("1", ""), ("1", "NA"), ("yes", "none"), ("TRUE", "")] {
        let lines = [format!("{ticked},0,9.5"), format!("{not},0,0.5")];
        let sandbox = sandbox(&repeated("ticked,x,y", &[&lines[0], &lines[1]]), "");
        export(&sandbox);
        assert_predictions(&predict(&sandbox, &format!("ticked,x\n{not},0\n{ticked},0\n")), &[0.5, 9.5]);
    }
    sandbox(&repeated("x,y", &["1,yes", "2,none"]), "").ok("plan e.toml").says("2 classes, `yes`, `none`");
}

/// The widths add up to 78, and the masses to 1,206.
fn birds() -> String {
    table("name,width,mass,y", 12, |row| {
        format!("{},{},100.5,{}", ["u", "v"][row % 2], row + 1, ["a", "b", "c"][row % 3])
    })
}

#[test]
fn rows_of_totals_are_left_out() {
    let footers = [
        "Total,78,1206,",
        ",78,1206,Total",
        ",Grand total:,1206.4,",
        "Total,6.5,1206,12",
        "Итого,78,1206,Итого",
        ",,1206,",
        "Total,,,",
        "Total,78,1206,\nMin,1,100.5,\nMax,12,100.5,\nCount,12,12,",
        "Average,6.5,,",
        "\nSum,78,1206,all\nAverage,6.5,100.5,all",
    ];
    for footer in footers {
        assert_same_runs(&format!("{}{footer}\n", birds()), &birds(), "").says("of totals");
    }
    assert_same_runs(&birds().replacen('\n', "\nTotal,78,1206,\n", 1), &birds(), "").says("line 2: left out");
    let uneven = birds().replacen("100.5", "100.8", 1);
    assert_same_runs(&format!("{uneven}All,78,1206,\n"), &uneven, "").says("of totals");
    let sandbox = sandbox(&table("x,y", 30, |row| ["1,0", "2,1"][row % 2].to_owned()), "");
    sandbox.write("d.csv", sandbox.read("d.csv") + "Total,15\n");
    sandbox.ok("init d.csv --target y --to i.toml");
    sandbox.ok("plan i.toml").says("2 classes");
}

#[test]
fn a_real_last_row_is_kept() {
    for last in ["Total,5,90,a", "u,78,1206,a", "w,78,90,a", "average,6,90,a"] {
        sandbox(&format!("{}{last}\n", birds()), "validation = 0").ok("plan e.toml").says("13 training");
    }
    let doubling = table("x,y", 40, |row| format!("{},{}", 1u64 << row, 8u64 << row));
    sandbox(&doubling, "validation = 0").ok("plan e.toml").says("40 training");
}

#[test]
fn letter_case_and_a_full_stop_make_no_other_value() {
    let clean = repeated("sex,member,y", &["female,yes,<=50K", "male,no,>50K", "female,no,>50K"]);
    let messy = clean.replacen("female", "FEMALE", 1).replacen("female", "female.", 2).replacen("K\n", "K.\n", 4);
    let messy = messy.replacen("yes", "Yes.", 1);
    assert_same_runs(&messy, &clean, "").says("read `FEMALE` as `female`, and 1 more");

    let tested = |test: &str| {
        let sandbox = sandbox(&clean, "test_path = 'test.csv'");
        sandbox.write("test.csv", format!("sex,member,y\n{test}"));
        ids(&sandbox)
    };
    assert_eq!(tested("Ｆｅｍａｌｅ,yes,<=50K.\nMALE,no,>50K.\n"), tested("female,yes,<=50K\nmale,no,>50K\n"));

    let model = sandbox(&repeated("sex,y", &["female,0.5", "male,9.5"]), "");
    export(&model);
    assert_predictions(&predict(&model, "sex\nFEMALE\nMale.\n").says("read `FEMALE` as `female`"), &[0.5, 9.5]);

    let inline = |labels: &str| ids(&Sandbox::with(&format!("[data]\nx = [[0], [1], [2], [3]]\ny = {labels}")));
    assert_eq!(inline("['cat', 'dog', 'Cat', 'cat']"), inline("['cat', 'dog', 'cat', 'cat']"));
}

#[test]
fn short_codes_stay_apart() {
    let genotypes = repeated("x,y", &["1,Aa", "2,aa", "3,AA", "4,AaBb", "5,aabb", "6,mW", "7,MW"]);
    sandbox(&genotypes, "").ok("plan e.toml").says("7 classes");
    let units = repeated("x,y", &["1,MBps", "2,Mbps", "3,high mW", "4,high MW", "5,HIGH MW", "6,AbC", "7,abc"]);
    sandbox(&units, "").ok("plan e.toml").says("6 classes");
    assert_same_runs("x,y\n1.,a\n1.5,b\n15,a\n1,b\n", "x,y\n1,a\n1.5,b\n15,a\n1,b\n", "categorical = 'x'");
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    for (delimiter, second) in [("\t", "\"big"), ("\t", "big\""), (",", "\"big"), (",", "\""), (";", "\"big\"")] {
        let note = |row| {
            if row == 3 {
                "\"small"
            } else if row == 24 {
                second
            } else {
                "plain"
            }
        };
        let file = table("x,note,y", 40, |row| format!("{row},{},{}.5", note(row), row % 7)).replace(',', delimiter);
        sandbox(&file, "").gradsweep("plan e.toml").exits(2).says("line 5: a quote").says("line 26");
    }
    let dittos = table("c,note,y", 40, |row| format!("u,{},k{}", if row % 20 == 3 { "\"" } else { "ok" }, row % 2));
    sandbox(&dittos, "").gradsweep("plan e.toml").exits(2).says("line 5: a quote");
    let addresses = repeated("x,home,y", &["1,\"High St, 2\nLeeds, UK\",a", "2,\"\"\"Elm\"\"\n\nYork\" ,b"]);
    assert_same_runs(&addresses, &repeated("x,home,y", &["1,v,a", "2,u,b"]), "");
}

#[test]
fn the_training_rows_are_no_test_set() {
    let sandbox = sandbox("x,y\n1,a\n2,b\n3,a\n4,b\n", "test_path = 'test.csv'");
    sandbox.gradsweep("plan e.toml --set data.test_path=./d.csv").exits(2).says("are training rows");
    for copy in [&sandbox.read("d.csv"), "y;x\r\nb;4\r\na;1.0\r\nb;2\r\na;3\r\n"] {
        sandbox.write("test.csv", copy);
        sandbox.gradsweep("plan e.toml").exits(2).says("are training rows");
    }
    sandbox.write("test.csv", "x,y\n1,b\n2,a\n3,a\n4,b\n");
    sandbox.ok("plan e.toml");
}

#[test]
fn a_column_of_yes_and_no_takes_no_other_number_than_1_and_0() {
    let clean = repeated("flag,y", &["yes,9.5", "no,0.5"]);
    let model = sandbox(&clean, "test_path = 'new.csv'");
    model.write("new.csv", "flag,y\n1,9.5\n");
    export(&model);
    assert_predictions(&predict(&model, "flag\n1\n0\n"), &[9.5, 0.5]);
    let refusal = "line 3, column `flag`: `2` is neither true nor false";
    predict(&model, "flag,y\nyes,1\n2,1\n").exits(2).says(refusal);
    model.gradsweep("plan e.toml").exits(2).says(refusal);

    assert_same_runs(&clean.replacen("no", "0", 2), &clean, "");
    let slip = sandbox(&clean.replacen("no", "2", 1), "");
    slip.gradsweep("plan e.toml").exits(2).says(refusal);
    for target in ["y", "flag"] {
        slip.ok(&format!("init d.csv --target {target} --to {target}.toml"));
        slip.ok(&format!("plan {target}.toml")).says("`2`, `no`, `yes`");
    }
}

#[test]
fn padded_amounts_are_numbers() {
    for (rows, values, width) in [(48, 12, 2), (50, 31, 2), (200, 40, 2), (60, 60, 4), (900, 300, 4)] {
        let file = |width: usize| table("x,y", rows, |row| format!("{:0width$},{row}.5", row * 7 % values));
        assert_same_runs(&file(width), &file(1), "");
        if values > 20 {
            assert_same_runs(&file(width), &file(1), "target = 'x'");
        }
    }
    for (stray, least) in [("07", 18), ("007", 100), ("007", 0)] {
        let file = |first: &str| table("x,y", 90, |row| format!("{},{row}.5", least + row % 9)) + first + ",1.5\n";
        assert_same_runs(&file(stray), &file("7"), "");
    }
    let codes = sandbox(&repeated("x,y", &["1,007", "2,010"]), "");
    codes.gradsweep("plan e.toml").exits(2).says("classes or amounts");
    let postcodes = table("zip,y", 90, |row| format!("{:05},{row}.5", row % 30 * 1001));
    sandbox(&postcodes, "").ok("plan e.toml").says("read as codes");
}

#[test]
fn a_test_file_may_lack_the_padding() {
    let months = |width: usize, rows| table("month,y", rows, |row| format!("{:0width$},{row}.5", row % 12 + 1));
    for data in ["", "categorical = 'month'"] {
        let tested = |width| {
            let sandbox = sandbox(&months(2, 48), &format!("test_path = 'test.csv'\n{data}"));
            sandbox.write("test.csv", months(width, 12));
            ids(&sandbox)
        };
        assert_eq!(tested(1), tested(2));
    }
}

#[test]
fn classes_keep_their_trailing_zeros() {
    let versions = repeated("x,y", &["u,3.10", "v,3.11", "w,3.12"]);
    let sandbox = sandbox(&versions, "task = 'classification'");
    export(&sandbox);
    assert_eq!(column(&rows(&predict(&sandbox, "x\nu\nv\n").stdout), "prediction"), ["3.10", "3.11"]);
    sandbox.write("test.csv", "x,y\nu,3.10\nv,3.1\n");
    sandbox.ok("plan e.toml --set data.test_path=test.csv").says("dropped 1 row of classes");
}

#[test]
fn yes_or_blank_takes_any_spelling_of_true_and_false() {
    let clean = repeated("ticked,x,y", &["yes,0,9.5", ",0,0.5"]);
    let plan = assert_same_runs(&clean.replacen("yes", "TRUE", 2), &clean, "");
    assert!(!(plan.stdout + &plan.stderr).contains("imputed"));
    let model = sandbox(&clean, "");
    export(&model);
    assert_predictions(&predict(&model, "ticked,x\ntrue,0\nY,0\n1,0\nno,0\n0,0\n"), &[9.5, 9.5, 9.5, 0.5, 0.5]);
}

#[test]
fn most_of_the_training_rows_are_no_test_set_unless_few_rows_are_possible() {
    let plan = |training: String, test: String| {
        let sandbox = sandbox(&training, "test_path = 'test.csv'");
        sandbox.write("test.csv", test);
        sandbox.gradsweep("plan e.toml")
    };
    let measured = |first: usize, rows| table("x,y", rows, |row| format!("{}.5,k{}", first + row, row % 2));
    plan(measured(0, 60), measured(0, 59)).exits(2).says("are training rows");
    plan(measured(0, 60), measured(2, 59)).exits(2).says("are training rows");
    plan(measured(0, 60), measured(30, 60)).exits(0);
    let truths = |rows| table("a,b,c,y", rows, |row| format!("{},{},{},k{}", row % 4, row / 4 % 4, row / 16, row % 2));
    plan(truths(64), truths(60)).exits(0);
    let ages = |rows| table("age,y", rows, |row| format!("{},k{}", row % 50, row % 2));
    plan(ages(200), ages(50)).exits(0);
}

//! How columns are understood and scaled.

use crate::data::keys;
use crate::data::testing::*;
use crate::data::*;

fn column_of(cells: &[&str]) -> String {
    let rows = cells.iter().zip(["a", "b"].iter().cycle()).map(|(cell, label)| format!("\"{cell}\",{label}\n"));
    format!("x,y\n{}", rows.collect::<String>())
}

fn scaled(cells: &[&str], scale: Scale) -> Vec<f64> {
    inputs_of(&DataSettings { scale, ..Folder::new().settings(column_of(cells), |_| ()) }, 0).concat()
}

#[test]
fn constant_columns_become_zeros_and_tiny_or_huge_ones_keep_their_spread() {
    assert_eq!(scaled(&["14.62"; 1000], Scale::Standard), [0.0; 1000]);
    assert_notice(&facts(&Folder::new().settings(column_of(&["14.62"; 4]), |_| ())), "constant");
    for pair in [["1e-20", "3e-20"], ["1e-200", "3e-200"], ["1e200", "3e200"]] {
        let values = scaled(&pair.repeat(500), Scale::Standard);
        assert!(values.chunks(2).all(|pair| (pair[0] + 1.0).abs() < 1e-12 && (pair[1] - 1.0).abs() < 1e-12));
    }
    assert_eq!(scaled(&["2", "", "6"], Scale::MinMax), [0.0, 0.5, 1.0]);
    assert_eq!(scaled(&["TRUE", "no", "Yes", "false"], Scale::None), [1.0, 0.0, 1.0, 0.0]);
}

#[test]
fn numbers_never_turn_into_categories_unasked() {
    let cases: [(&[&str], &str); 8] = [
        (&["1.5", "12..5", "3"], "line 3, column `x`: `12..5` is not a number"),
        (&["unknown", "unknown", "unknown", "1", "2"], "line 2, column `x`: `unknown` is not a number"),
        (&["12%", "15%", "12%"], "`12%` is not a number"),
        (&["$5", "$6", "$5"], "`$5` is not a number"),
        (&["1,234", "2,345", "1,234"], "`1,234` has an unclear decimal mark"),
        (&["2024-01-31", "2024-01-31", "2024-02-01"], "is a date"),
        (&["1", "inf", "2"], "is infinite"),
        (&["Ann", "Bob", "Cy", "Di", "Ed"], "look like identifiers"),
    ];
    for (cells, cause) in cases {
        let folder = Folder::new();
        let error = refusal(&folder.settings(column_of(cells), |_| ()));
        assert!(error.message.contains(cause) && error.help.contains("`data.drop`"), "{error:?}");
        assert!(facts(&folder.settings(column_of(cells), |source| source.categorical = named(&["x"]))).inputs > 1);
    }
}

#[test]
fn a_stated_decimal_mark_settles_grouped_digits() {
    for (mark, expected) in [('.', [1234.0, 5.0]), (',', [1.234, 5.0])] {
        let folder = Folder::new();
        let settings = folder.settings(column_of(&["1,234", "5"]), |source| source.dialect.decimal = Some(mark));
        assert_eq!(inputs_of(&settings, 0).concat(), expected);
    }
}

#[test]
fn na_is_a_region_unless_the_file_uses_it_for_missing_numbers() {
    let folder = Folder::new();
    let dropping = |content: &str| {
        facts(&folder.settings(content, |source| {
            (source.features, source.missing) = (Some(named(&["region"])), Missing::Drop);
        }))
    };
    let regions = dropping("\u{feff}region,x,y\r\nNA,1,a\r\nSouth East Asia,2,b\r\n");
    assert_eq!(regions.columns[0], ("region".into(), "categories, one-hot: `South East Asia`, `NA`".into()));
    let from_r = dropping("region,x,y\nNA,NA,a\nEU,2,b\nUS,3,a\n");
    assert_eq!(from_r.rows[0], 2);
    assert_notice(&from_r, "dropped 1 row with missing cells");
}

#[test]
fn missing_cells_are_imputed_or_refused_and_rows_need_a_target() {
    let (folder, content) = (Folder::new(), "x,c,y\n1,u,a\n,v,b\n100,u,\n3,,a\n");
    let settings = folder.settings(content, |_| ());
    assert_eq!(inputs_of(&settings, 0), [[1.0, 1.0, 0.0, 0.0], [2.0, 0.0, 1.0, 0.0], [3.0, 0.0, 0.0, 1.0]]);
    assert_notice(&facts(&settings), "imputed 2 missing cells");
    assert_notice(&facts(&settings), "dropped 1 row with no target");
    let error = refusal(&folder.settings(content, |source| source.missing = Missing::Error));
    assert!(error.message.contains("line 3, column `x`"), "{error}");
}

#[test]
fn a_test_file_is_matched_by_name_and_shares_one_mapping() {
    let folder = Folder::new();
    let settings = folder.settings("x,coat,pet\n1,long,cat\n2,short,dog\n3,short,dog\n", |source| {
        source.test_path = Some(folder.write("test.csv", "pet,Coat,x\ndog,short,4\ncat,curly,5\neel,short,6\n"));
    });
    let fold = Catalog::default().fold(&settings, 0, 0).unwrap();
    assert_eq!(inputs(&fold, 2), [[4.0, 0.0, 1.0], [5.0, 0.0, 0.0]]);
    assert_eq!(class_of_rows(&fold), [0, 1, 1, 1, 0]);
    assert_notice(&facts(&settings), "`curly`");
    assert_notice(&facts(&settings), "`eel`");
}

#[test]
fn a_few_whole_numbers_as_target_need_a_task() {
    let folder = Folder::new();
    let settings = DataSettings { head_is_set: false, ..folder.settings("x,y\n1,10\n2,9\n3,9.0\n", |_| ()) };
    assert_eq!(refusal(&settings).key, &keys::TASK.key);
    assert_eq!(facts(&DataSettings { task: Some(Task::Classification), ..settings }).classes, ["9", "10"]);
}

#[test]
fn features_keep_the_file_order_and_inputs_counts_along_the_list() {
    let folder = Folder::new();
    let settings = folder.settings("a,b,c,y\n1,2,3,0.5\n", |source| source.features = Some(named(&["c", "a", "b"])));
    assert_eq!(inputs_of(&DataSettings { inputs: Some(2), ..settings.clone() }, 0), [[1.0, 3.0]]);
    assert_eq!(refusal(&DataSettings { inputs: Some(4), ..settings }).key, &keys::INPUTS.key);
    let leaky = folder.settings("a,y\n1,2\n", |source| source.features = Some(named(&["y"])));
    assert_eq!(refusal(&leaky).message, "column `y` is the target already");
}

#[test]
fn summaries_find_the_columns_to_drop() {
    let rows: String =
        (0..30).map(|row| format!("{},name{row},2024-01-0{},{}.5,{}\n", 7 * row, row % 3 + 1, row, row % 2)).collect();
    let folder = Folder::new();
    let (file, _) =
        read_table(&folder.write("a.csv", format!("user_id,name,day,x,y\n{rows}")), &Dialect::default()).unwrap();
    assert_eq!(
        [0, 1, 2, 3, 4].map(|column| ColumnSummary::new(&file, column).must_drop),
        [true, true, true, false, false]
    );
    let target = ColumnSummary::new(&file, 4);
    assert_eq!((file.rows(), target.distinct, target.whole), (30, 2, true));
}

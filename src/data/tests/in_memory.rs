//! A table from memory, beside the same table as a file.

use ndarray::array;

use crate::data::table::Cells;
use crate::data::testing::*;
use crate::data::*;
use crate::error::Result;

const MESSY_CSV: &str = "\
,mass,ringed,région,code,note,site,nothing,label
0,1.5,true, Île  de France ,7,12,s1,,b
1,,false,NA,3,N/A,s1,,a
2,-0.0,,Nord,7.0,1e3,s2,,b
3,1e-300,true,I\u{302}le de France,,4.5,s2,,a
,,,,,,,,
5,0.30000000000000004,false,,10,?,,,
6,1e21,true,\"Nord, \"\"Pas\"\"\",3,-2,s3,,a
7,8,false,Nord,10,0,s4,,b
";

fn messy_table() -> Table {
    let gap = f64::NAN;
    let regions = [" Île  de France ", "NA", "Nord", "I\u{302}le de France", "", "", "Nord, \"Pas\"", "Nord"];
    Table::builder()
        .numbers("", [0.0, 1.0, 2.0, 3.0, gap, 5.0, 6.0, 7.0])
        .numbers("mass", [1.5, gap, -0.0, 1e-300, gap, 0.1 + 0.2, 1e21, 8.0])
        .booleans("ringed", [Some(true), Some(false), None, Some(true), None, Some(false), Some(true), Some(false)])
        .text(" re\u{301}gion", regions)
        .numbers("code", [Some(7.0), Some(3.0), Some(7.0), None, None, Some(10.0), Some(3.0), Some(10.0)])
        .text("note", ["12", "N/A", "1e3", "4.5", "", "?", "-2", "0"])
        .text("site", ["s1", "s1", "s2", "s2", "", "", "s3", "s4"])
        .numbers("nothing", [gap; 8])
        .text("label", [Some("b"), Some("a"), Some("b"), Some("a"), None, None, Some("a"), Some("b")])
        .build()
        .unwrap()
}

fn in_memory(mut settings: DataSettings) -> DataSettings {
    let Source::File(source) = &mut settings.source else { panic!("no file") };
    source.path = crate::setting::IN_MEMORY.into();
    settings
}

#[track_caller]
fn assert_same_as_file(table: Table, file: DataSettings) {
    let (catalog, settings) = (Catalog::with_table(table), in_memory(file.clone()));
    let (ours, expected) = (catalog.facts(&settings).unwrap(), facts(&file));
    assert_eq!((&ours.digest, &ours.columns, &ours.classes), (&expected.digest, &expected.columns, &expected.classes));
    let (ours, expected) = (catalog.fold(&settings, 0, 0).unwrap(), Catalog::default().fold(&file, 0, 0).unwrap());
    assert_eq!((inputs(&ours, 0), ours.encoding()), (inputs(&expected, 0), expected.encoding()));
    assert!(catalog.file_hashes().is_empty());
}

#[test]
fn spellings_and_totals_are_read_as_in_a_file() {
    let table = Table::builder()
        .text("sex", ["male", "MALE", "female", "male.", "Total"])
        .numbers("mass", [1.0, 2.0, 3.0, 4.0, 10.0])
        .text("label", ["1.1", "1.10", "07", "7", "all"]);
    let folder = Folder::new();
    let csv = "sex,mass,label\nmale,1,1.1\nMALE,2,1.10\nfemale,3,07\nmale.,4,7\nTotal,10,all\n";
    let file = folder.settings(csv, |source| source.categorical = named(&["label"]));
    assert_eq!(facts(&file).classes, ["1.1", "1.10", "7", "07"]);
    assert_eq!(inputs_of(&file, 0), [[0.0, 1.0, 1.0], [0.0, 1.0, 2.0], [1.0, 0.0, 3.0], [0.0, 1.0, 4.0]]);
    assert_same_as_file(table.build().unwrap(), file);
}

#[test]
fn a_messy_table_gives_what_its_csv_gives() {
    let edits: [fn(&mut FileSource); 5] = [
        |_| (),
        |source| source.missing = Missing::Drop,
        |source| (source.categorical, source.group) = (named(&["code"]), named(&["site"]).pop()),
        |source| source.target = named(&["ringed"]),
        |source| source.target = named(&["note", "code"]),
    ];
    for edit in edits {
        let folder = Folder::new();
        let file = folder.settings(MESSY_CSV, edit);
        assert_same_as_file(messy_table(), DataSettings { scale: Scale::Standard, holdout: Holdout::Folds(2), ..file });
    }
}

#[test]
fn matrices_in_any_order_give_what_their_csv_gives() {
    let folder = Folder::new();
    let by_columns = array![[1.0, f64::NAN, 3.0], [-0.0, 2.5, 4.0]];
    let named = Table::from_array(by_columns.t(), Some(&["x", "y"])).unwrap();
    assert_same_as_file(named, folder.settings("x,y\n1,0\n,2.5\n3,4\n", |_| ()));
    let bytes = Table::from_row_major(vec![0.0, 255.0, 0.5, 7.0, 8.0, 1.5], 3, None).unwrap();
    assert_same_as_file(bytes, folder.settings("0,255,0.5\n7,8,1.5\n", |_| ()));
}

#[test]
fn row_major_numbers_are_not_copied() {
    let numbers = vec![0.5, f64::NAN, 2.0, 3.0];
    let address = numbers.as_ptr();
    let table = Table::from_row_major(numbers, 2, None).unwrap();
    assert!(matches!(&*table.0.matrix.cells, Cells::Floats(cells) if cells.as_ptr() == address));
}

#[test]
fn bad_tables_are_refused_with_their_cause() {
    let x = || Table::builder().numbers("x", [1.0, 2.0]);
    let huge = std::iter::repeat_n(0.0, 1 << 60);
    let cases: [(Result<Table>, &str); 11] = [
        (Table::builder().build(), "the table has no columns"),
        (Table::builder().numbers("x", [0.0; 0]).build(), "the table has no rows"),
        (x().text("y", ["a"]).build(), "column `x` has 2 rows, and column `y` has 1"),
        (x().booleans("x ", [true, false]).build(), "several columns named `x`"),
        (x().numbers("y", [0.0, f64::NEG_INFINITY]).build(), "the table, row 1, column `y`: `-inf` is infinite"),
        (Table::builder().numbers("x", huge).build(), "of memory"),
        (Table::from_row_major(vec![1.0, 1e300], 2, None), "row 0, column 1: `1e+300` is infinite or too large"),
        (Table::from_row_major(vec![1.0; 3], 2, None), "3 numbers cannot fill rows of 2"),
        (Table::from_row_major(vec![1.0; 2], 2, Some(&["x"])), "the table has 2 columns and 1 name"),
        (Table::from_row_major(vec![1.0], 0, None), "the table has no columns"),
        (Table::from_array(ndarray::Array2::zeros((0, 2)).view(), None), "the table has no rows"),
    ];
    for (table, cause) in cases {
        let error = table.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn faults_in_cells_name_no_setting_that_only_files_have() {
    let table = Table::builder().text("x", ["1", "2,5"]).numbers("y", [0.5, 1.5]).build().unwrap();
    let error = Catalog::with_table(table).facts(&in_memory(Folder::new().settings("", |_| ()))).unwrap_err();
    assert_eq!(error.message, "the table, row 1, column `x`: `2,5` is not a number");
}

#[test]
fn without_its_table_the_path_says_what_to_do() {
    let error = refusal(&in_memory(Folder::new().settings("", |_| ())));
    assert!(error.message.contains("given in memory") && error.help.contains("set `data.path`"), "{error:?}");
}

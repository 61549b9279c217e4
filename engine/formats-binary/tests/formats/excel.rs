//! Workbooks as people save them.

use fastrand::Rng;
use millrace_formats_binary::ReadLayout;
use millrace_formats_binary::excel::ReadExcel;
use millrace_record::format::HeaderLine;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use serde_json::{Value as Json, json};

use crate::{read, reader, refusal, shown};

fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet());
    workbook.save_to_buffer().unwrap()
}

fn table(rows: &Json) -> Vec<u8> {
    workbook(|sheet| {
        for (row, cells) in (0..).zip(rows.as_array().unwrap()) {
            for (column, cell) in (0..).zip(cells.as_array().unwrap()) {
                match cell {
                    Json::String(text) => sheet.write(row, column, text).map(drop).unwrap(),
                    Json::Number(number) => sheet.write(row, column, number.as_f64().unwrap()).map(drop).unwrap(),
                    _ => {}
                }
            }
        }
    })
}

fn layout(change: impl FnOnce(&mut ReadExcel)) -> ReadLayout {
    let (sheets, header) = (Vec::new(), HeaderLine::Use);
    let mut layout = ReadExcel { sheets, header, skip_rows: None, skip_cells_without_header: false, lenient: false };
    change(&mut layout);
    ReadLayout::Excel(layout)
}

#[test]
fn the_table_is_found_below_titles_and_among_empty_rows() {
    let body =
        [json!([" sku ", "price\u{A0}", "note"]), json!([]), json!(["007", 0.1]), json!([" "]), json!(["8", 2, "x"])];
    for titles in
        [json!([]), json!([["Stock"]]), json!([["Stock"], ["Printed", 45_000], []]), json!([["Stock", "Oslo"], []])]
    {
        let count = titles.as_array().unwrap().len();
        let records = read(&table(&json!([titles.as_array().unwrap(), &body[..]].concat())), layout(|_| {}));
        let expected = json!([{"sku": "007", "price": "0.1", "note": null}, {"sku": "8", "price": "2", "note": "x"}]);
        assert_eq!(shown(&records), expected, "{titles}");
        assert_eq!(records[0].header.attribute("detected.header_row").unwrap(), (count + 1).to_string());
    }
}

#[test]
fn lenient_reading_gives_what_data_collector_does() {
    let bytes = table(&json!([[" a", null, "c"], [1, null, "x", 4], [null, 2]]));
    let records = read(&bytes, layout(|it| it.lenient = true));
    assert_eq!(shown(&records), json!([{" a": "1", "1": "", "c": "x", "3": "4"}, {"1": "2"}]));
    let expected = json!({"worksheet": "Sheet1", "row": "2", "firstCol": "1", "lastCol": "2"});
    assert_eq!(json!(records[1].to_preview().attributes), expected);
    let skipping = layout(|it| (it.lenient, it.skip_cells_without_header) = (true, true));
    assert_eq!(shown(&read(&bytes, skipping))[0], json!({" a": "1", "c": "x"}));
}

#[test]
fn cells_keep_their_types_and_an_error_is_an_error() {
    let bytes = workbook(|sheet| {
        let moments =
            [("2024-02-29", "yyyy-mm-dd"), ("2024-02-29T10:30:00", "yyyy-mm-dd hh:mm"), ("10:30:00", "hh:mm")];
        for (column, (text, pattern)) in (0..).zip(moments) {
            let (moment, format) =
                (ExcelDateTime::parse_from_str(text).unwrap(), Format::new().set_num_format(pattern));
            sheet.write_datetime_with_format(0, column, moment, &format).unwrap();
        }
        sheet.write(0, 3, true).unwrap().write(1, 0, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    });
    let mut items = reader(&bytes, layout(|it| it.header = HeaderLine::Absent));
    let first = items.next().unwrap().unwrap().to_preview();
    assert_eq!(
        first.value,
        json!({"0": 1_709_164_800_000_i64, "1": 1_709_202_600_000_i64, "2": 37_800_000, "3": true})
    );
    assert!(first.types.values().eq(["LIST_MAP", "DATE", "DATETIME", "TIME", "BOOLEAN"]));
    assert_eq!(items.next().unwrap().unwrap_err().error.code, "EXCEL_PARSER_05");
}

#[test]
fn what_cannot_be_read_rightly_is_refused_with_the_reason() {
    let twice = table(&json!([["a", "a "], [1, 2]]));
    assert!(refusal(&twice, layout(|_| {})).contains("names two columns `a`"));
    assert!(refusal(&twice, layout(|it| it.sheets = vec!["May".into()])).contains("no sheet `May`, only `Sheet1`"));
    assert!(refusal(&twice[..twice.len() / 2], layout(|_| {})).contains("cut short"));
    assert!(refusal(b"a,b\n1,2\n", layout(|_| {})).contains("neither xlsx nor xls"));
}

#[test]
fn what_was_typed_is_read_back_from_a_resume_point() {
    let mut dice = Rng::with_seed(3);
    let typed: Vec<_> = (0..100).map(|_| (format!("{}.{}5", dice.i32(..), dice.u8(..)), dice.alphabetic())).collect();
    let rows = typed.iter().map(|(number, letter)| json!([number.parse::<f64>().unwrap(), letter]));
    let bytes = table(&[json!(["n", "s"])].into_iter().chain(rows).collect());
    let (mut first, mut second) = (reader(&bytes, layout(|_| {})), reader(&bytes, layout(|_| {})));
    let mut records: Vec<_> = first.by_ref().take(60).map(Result::unwrap).collect();
    second.resume(first.resume_point()).unwrap();
    records.extend(second.map(Result::unwrap));
    assert_eq!(shown(&records), typed.iter().map(|(n, s)| json!({"n": n, "s": s})).collect::<Json>());
}

#[test]
fn units_and_a_total_are_not_taken_for_data() {
    let bytes = table(&json!([["item", "weight"], [null, "kg"], ["tea", 1], ["jam", 2], ["Total:", 3]]));
    let are_data = |layout| reader(&bytes, layout).map(|item| item.is_ok()).collect::<Vec<_>>();
    assert_eq!(are_data(layout(|_| {})), [false, true, true, false]);
    assert_eq!(are_data(layout(|it| it.skip_rows = Some(0))), [true; 4]);
}

#[test]
fn sheets_are_read_together_only_if_they_are_alike_or_named() {
    let sheets = |second| {
        let mut workbook = Workbook::new();
        for name in ["sku", second] {
            workbook.add_worksheet().write_column(0, 0, [name, "x"]).unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(read(&sheets("sku"), layout(|_| {})).len(), 2);
    let first = reader(&sheets("notes"), layout(|_| {})).next().unwrap();
    assert!(first.unwrap_err().error.message.contains("`Sheet1` and `Sheet2` hold different tables"));
    let named = layout(|it| it.sheets = vec!["sheet2".into()]);
    assert_eq!(shown(&read(&sheets("notes"), named)), json!([{"notes": "x"}]));
}

//! The settings of Excel workbooks.

use millrace_formats_binary::excel::ReadExcel;
use millrace_stage::Form;
use millrace_stage::streamsets::Translation;

use super::read::Header;

#[derive(Debug, Form)]
pub(super) struct ExcelForm {
    /// The names of the sheets to read. If there are none, all are read, and must have a column in common.
    sheets: Vec<String>,
    /// Without a header, fields are named 0, 1, 2 and so on.
    #[setting(label = "Header", default = "use")]
    sheet_header: Header,
    /// Rows to pass over at the top of each sheet. If this is blank, a title above the header is detected, and a row
    /// of units or totals is an error.
    #[setting(label = "Rows to skip", advanced)]
    skip_rows: Option<u32>,
    /// Otherwise such a cell is named by its column's number, from 0.
    #[setting(advanced, when(sheet_header = "use"))]
    skip_cells_without_header: bool,
}

impl ExcelForm {
    pub fn layout(self, lenient: bool) -> ReadExcel {
        let Self { sheets, sheet_header, skip_rows, skip_cells_without_header } = self;
        ReadExcel { sheets, header: sheet_header.line(), skip_rows, skip_cells_without_header, lenient }
    }

    pub fn translate(from: &mut Translation) {
        if !from.get_flag("excelReadAllSheets", true) {
            from.list("sheets", "excelSheetNames");
        }
        if from.choice("sheet_header", "excelHeader", "NO_HEADER", Header::THEIRS) == "WITH_HEADER" {
            from.flag("skip_cells_without_header", "excelSkipCellsWithNoHeader", false);
        }
        if from.get_flag("excelIncludeCellsWithEmptyValue", false) {
            from.unsupported("Including Excel cells with no value", "excelIncludeCellsWithEmptyValue");
        }
    }
}

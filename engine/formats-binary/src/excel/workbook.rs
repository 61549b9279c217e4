//! Opens a workbook, and gives the cells of its sheets in order.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use calamine::{Data, Reader, Sheet, SheetType, Xls, Xlsx};
use zip::ZipArchive;

use super::ReadExcel;
use super::row::Cell;
use super::sheet::Tables;
use crate::bounds::{MIB, text};
use crate::{Content, cursor};

const MAX_XLS_MIB: u64 = 64;
const MAX_SHEETS_MIB: u64 = 4096;
/// Of the shared strings, styles and so on, which are held in memory.
const MAX_OTHER_PARTS_MIB: u64 = 512;
/// Real sheets unpack to some tens of times their size. A small one may go beyond.
const MAX_EXPANSION: u64 = 200;
const SMALL_MIB: u64 = 16;

pub fn read(content: Box<dyn Content>, tables: &mut Tables) -> Result<(), String> {
    let mut content = BufReader::new(content);
    let start = cursor::array(&mut content).unwrap_or_default();
    let length = content.seek(SeekFrom::End(0)).map_err(text)?;
    content.rewind().map_err(text)?;
    match start {
        [b'P', b'K', 3, 4] => {
            check_expansion(&mut content, length)?;
            read_sheets(Xlsx::new(content).map_err(text)?, tables)
        }
        [0xD0, 0xCF, 0x11, 0xE0] if length > mebibytes(MAX_XLS_MIB) => {
            Err(format!("an xls file may have {MAX_XLS_MIB} MiB. Save it as xlsx"))
        }
        [0xD0, 0xCF, 0x11, 0xE0] => read_sheets(
            Xls::new(content).map_err(|error| format!("{error}. If it has a password, remove that"))?,
            tables,
        ),
        _ => Err("it is neither xlsx nor xls, whatever its name. If it is text, choose the Delimited format".into()),
    }
}

type Cells<'a> = &'a mut dyn Iterator<Item = Result<Cell, String>>;

trait Workbook {
    fn with_cells(&mut self, sheet: &str, work: impl FnOnce(Cells) -> Result<(), String>) -> Result<(), String>;
}

impl<R: Read + Seek> Workbook for Xlsx<R> {
    fn with_cells(&mut self, sheet: &str, work: impl FnOnce(Cells) -> Result<(), String>) -> Result<(), String> {
        let mut reader = self.worksheet_cells_reader(sheet).map_err(text)?;
        let cells = std::iter::from_fn(|| reader.next_cell().map_err(text).transpose()).fuse();
        work(&mut cells.map(|cell| cell.map(|it| (it.get_position(), it.get_value().clone().into()))))
    }
}

impl<R: Read + Seek> Workbook for Xls<R> {
    fn with_cells(&mut self, sheet: &str, work: impl FnOnce(Cells) -> Result<(), String>) -> Result<(), String> {
        let range = self.worksheet_range(sheet).map_err(text)?;
        let (top, left) = range.start().unwrap_or_default();
        let place =
            |(row, column, data): (usize, usize, &Data)| ((top + row as u32, left + column as u32), data.clone());
        work(&mut range.used_cells().map(place).map(Ok))
    }
}

fn read_sheets<R: Read + Seek>(mut workbook: impl Workbook + Reader<R>, tables: &mut Tables) -> Result<(), String> {
    let names = chosen(workbook.sheets_metadata(), tables.layout)?;
    if names.len() > 1 && tables.is_choosy() {
        names.iter().try_for_each(|name| workbook.with_cells(name, |cells| tables.compare(name, cells)))?;
    }
    names.iter().try_for_each(|name| workbook.with_cells(name, |cells| tables.read(name, cells)))
}

fn chosen(sheets: &[Sheet], layout: &ReadExcel) -> Result<Vec<String>, String> {
    let names: Vec<_> = sheets.iter().filter(|it| it.typ == SheetType::WorkSheet).map(|it| it.name.clone()).collect();
    let is_meant = |wanted: &str, name: &str| {
        wanted == name || (!layout.lenient && wanted.trim().to_lowercase() == name.trim().to_lowercase())
    };
    let absent = layout.sheets.iter().find(|wanted| !names.iter().any(|name| is_meant(wanted, name)));
    if let Some(wanted) = absent.filter(|_| !layout.lenient) {
        return Err(format!("it has no sheet `{wanted}`, only `{}`", names.join("`, `")));
    }
    let is_wanted = |name: &String| layout.sheets.is_empty() || layout.sheets.iter().any(|it| is_meant(it, name));
    Ok(names.into_iter().filter(is_wanted).collect())
}

/// Unpacks each part once to nowhere, since the sizes that a zip states need not be true.
fn check_expansion(content: impl Read + Seek, length: u64) -> Result<(), String> {
    let mut archive = ZipArchive::new(content).map_err(|error| format!("it is damaged or cut short ({error})"))?;
    let mut room = length.saturating_mul(MAX_EXPANSION).clamp(mebibytes(SMALL_MIB), mebibytes(MAX_SHEETS_MIB));
    let mut room_in_memory = mebibytes(MAX_OTHER_PARTS_MIB);
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(text)?;
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/");
        let (stated, most) = (part.size(), if is_sheet { room } else { room.min(room_in_memory) });
        if stated > most || io::copy(&mut part.take(stated + 1), &mut io::sink()).map_err(text)? > stated {
            return Err(format!(
                "it unpacks to more than {MAX_EXPANSION} times its size, {MAX_SHEETS_MIB} MiB of sheets or \
                 {MAX_OTHER_PARTS_MIB} MiB of other parts. Split it, or save it as CSV"
            ));
        }
        room -= stated;
        room_in_memory -= if is_sheet { 0 } else { stated };
    }
    Ok(())
}

fn mebibytes(count: u64) -> u64 {
    count * MIB as u64
}

//! The columns that say what to convert to, and how.

use millrace_record::Type;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};

#[derive(Form)]
pub struct Options {
    /// The new type.
    #[setting(label = "Convert to", default = "integer")]
    pub to: FieldType,
    /// The language and country whose decimal and grouping marks the text uses, such as `de-DE` for 1.250,50.
    /// If this is blank, the decimal mark is a point, and a number such as 1,250, which could be either, is an error.
    #[setting(example = "de-DE")]
    #[setting(when(to = ["byte", "short", "integer", "long", "float", "double", "decimal"]))]
    pub locale: String,
    /// The number of digits after the decimal point. Blank keeps those of the value.
    #[setting(min = -1000, max = 1000, example = "2", when(to = "decimal"))]
    pub scale: Option<i64>,
    /// What to do with digits that do not fit.
    #[setting(default = "unnecessary", when(to = ["byte", "short", "integer", "long", "decimal"]))]
    pub rounding: Rounding,
    /// How dates are written. A Unix time is read from text or from a whole number.
    #[setting(default = "pattern", when(to = ["date", "time", "datetime", "string"]))]
    pub dates_as: DatesAs,
    /// A Java date pattern, such as `dd/MM/yyyy HH:mm:ss.SSS`, for reading or writing text. Names are in English.
    #[setting(required, default = "yyyy-MM-dd", when(dates_as = "pattern"))]
    pub date_format: String,
    /// Takes a LONG as milliseconds since 1970, and writes it in the date format.
    #[setting(label = "Treat LONG as a date", advanced, when(to = "string"))]
    pub long_as_date: bool,
    /// How a ZONED_DATETIME is read from text or written as text.
    #[setting(advanced, default = "iso_zoned", when(to = ["zoned_datetime", "string"]))]
    pub zoned_format: ZonedFormat,
    /// A pattern of Java's `DateTimeFormatter`. For reading, it must include an offset or a zone.
    #[setting(required, example = "yyyy-MM-dd HH:mm:ss VV", when(zoned_format = "pattern"))]
    pub zoned_pattern: String,
    /// The zone that a DATE, TIME or DATETIME is given. Blank is the pipeline's.
    #[setting(example = "Europe/Berlin", when(to = "zoned_datetime"))]
    pub time_zone: String,
    /// The encoding of a BYTE_ARRAY that becomes text.
    #[setting(required, advanced, default = "UTF-8", when(to = "string"))]
    pub charset: String,
    /// What becomes of a field that holds empty text.
    #[setting(default = "convert")]
    pub empty_text: EmptyText,
}

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum FieldType {
    #[choice(label = "STRING")]
    String,
    #[choice(label = "INTEGER")]
    Integer,
    #[choice(label = "LONG")]
    Long,
    #[choice(label = "DOUBLE")]
    Double,
    #[choice(label = "DECIMAL")]
    Decimal,
    #[choice(label = "BOOLEAN")]
    Boolean,
    #[choice(label = "DATE")]
    Date,
    #[choice(label = "TIME")]
    Time,
    #[choice(label = "DATETIME")]
    Datetime,
    #[choice(label = "ZONED_DATETIME")]
    ZonedDatetime,
    #[choice(label = "FLOAT")]
    Float,
    #[choice(label = "SHORT")]
    Short,
    #[choice(label = "BYTE")]
    Byte,
    #[choice(label = "CHAR")]
    Char,
    #[choice(label = "BYTE_ARRAY")]
    ByteArray,
}

impl From<FieldType> for Type {
    fn from(choice: FieldType) -> Self {
        let label = FieldType::OPTIONS.iter().find(|(option, ..)| *option == choice).map(|&(.., label)| label);
        label.and_then(Type::from_name).expect("each label is the name of a type")
    }
}

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum Rounding {
    #[choice(label = "Do not round")]
    Unnecessary,
    #[choice(label = "Nearest, half away from zero")]
    HalfUp,
    #[choice(label = "Nearest, half towards zero")]
    HalfDown,
    #[choice(label = "Nearest, half to even")]
    HalfEven,
    #[choice(label = "Away from zero")]
    Up,
    #[choice(label = "Towards zero")]
    Down,
    Ceiling,
    Floor,
}

#[derive(Clone, Copy, Choice)]
pub enum DatesAs {
    Pattern,
    #[choice(label = "Unix time in seconds")]
    UnixSeconds,
    #[choice(label = "Unix time in milliseconds")]
    UnixMilliseconds,
}

#[derive(Clone, Copy, Choice)]
pub enum ZonedFormat {
    #[choice(label = "ISO, with offset and zone")]
    IsoZoned,
    #[choice(label = "ISO, with offset")]
    IsoOffset,
    Pattern,
}

#[derive(Clone, Copy, Choice)]
pub enum EmptyText {
    #[choice(label = "Convert it like any text")]
    Convert,
    #[choice(label = "Make it null")]
    Null,
    #[choice(label = "Remove the field")]
    Remove,
    #[choice(label = "Leave it as text")]
    Leave,
}

const DATE_FORMATS: &[(&str, &str)] = &[
    ("YYYY_MM_DD", "yyyy-MM-dd"),
    ("DD_MM_YYYY", "dd-MMM-yyyy"),
    ("YYYY_MM_DD_HH_MM_SS", "yyyy-MM-dd HH:mm:ss"),
    ("YYYY_MM_DD_HH_MM_SS_SSS", "yyyy-MM-dd HH:mm:ss.SSS"),
    ("YYYY_MM_DD_HH_MM_SS_SSS_Z", "yyyy-MM-dd HH:mm:ss.SSS Z"),
    ("YYYY_MM_DD_T_HH_MM_Z", "yyyy-MM-dd'T'HH:mm'Z'"),
    ("YYYY_MM_DD_T_HH_MM_SS_SSS_Z", "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"),
];

const ZONED_FORMATS: &[(&str, &str)] =
    &[("ISO_ZONED_DATE_TIME", "iso_zoned"), ("ISO_OFFSET_DATE_TIME", "iso_offset"), ("OTHER", "pattern")];

const EMPTY_TEXT: &[(&str, &str)] =
    &[("ERROR", "convert"), ("NULL", "null"), ("DELETE", "remove"), ("IGNORE", "leave")];

impl Options {
    pub fn translate(row: &mut Translation) {
        let to = row.same_choice("to", "targetType", "INTEGER");
        let locale = if row.has("dataLocale") { row.get_text("dataLocale", "") } else { "en,US".to_owned() };
        row.set("locale", locale.trim_end_matches(',').replace(',', "-"));
        if to == "DECIMAL" && row.get_number("scale", -1) != Some(-1) {
            row.number("scale", "scale", -1);
            let rounding = row.choice("rounding", "decimalScaleRoundingStrategy", "ROUND_UNNECESSARY", &[]);
            row.set("rounding", rounding.trim_start_matches("ROUND_").to_lowercase());
        }
        match row.choice("date_format", "dateFormat", "YYYY_MM_DD", DATE_FORMATS).as_str() {
            "OTHER" => row.text("date_format", "otherDateFormat", ""),
            "UNIX_TIMESTAMP_IN_SECONDS" => row.set("dates_as", "unix_seconds"),
            "UNIX_TIMESTAMP_IN_MILLISECONDS" => row.set("dates_as", "unix_milliseconds"),
            known if DATE_FORMATS.iter().any(|(name, _)| *name == known) => {}
            // Nonsense could pass for a pattern, but not for a choice.
            unknown => row.set("dates_as", unknown),
        }
        row.flag("long_as_date", "treatInputFieldAsDate", false);
        let is_pattern =
            row.choice("zoned_format", "zonedDateTimeFormat", "ISO_ZONED_DATE_TIME", ZONED_FORMATS) == "OTHER";
        row.text("zoned_pattern", "otherZonedDateTimeFormat", "");
        row.text("time_zone", "zonedDateTimeTargetTimeZone", "");
        row.text("charset", "encoding", "UTF-8");
        row.choice("empty_text", "inputFieldEmpty", "ERROR", EMPTY_TEXT);

        let pattern = row.get_text("otherZonedDateTimeFormat", "");
        let has_names = is_pattern && ["MMM", "LLL", "E"].iter().any(|name| pattern.contains(name));
        if has_names && !locale.starts_with("en") && matches!(to.as_str(), "STRING" | "ZONED_DATETIME") {
            row.unsupported("Names of months and days in other languages", ["dataLocale", "otherZonedDateTimeFormat"]);
        }
    }
}

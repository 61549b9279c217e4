//! Walks the tags outside records one by one, and takes each record whole.

use std::borrow::Cow;

use compact_str::CompactString;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use memchr::memchr;
use quick_xml::events::Event;

use super::fields::{Conversion, FieldAttributes, Prefixes};
use super::scan::{self, Markup};
use super::tree::{Flaw, NO_ROOT, SECOND_ROOT, STRAY_TEXT, Scope, unclosed};
use super::{MAX_DEPTH, ReadXml, XmlElement};
use crate::format::reader::{Fault, Parser, Step, View};
use crate::format::{Charset, Damage};
use crate::{Record, Value};

const CODE: &str = "XML_PARSER_03";

#[derive(Default)]
pub(in crate::format) struct XmlParser {
    layout: ReadXml,
    declared: Option<&'static Encoding>,
    open: Vec<Open>,
    scope: Scope,
    prefixes: Prefixes,
    /// For each step of the path, how many elements of its name have come.
    seen: Vec<usize>,
    /// Those of the last record.
    attributes: FieldAttributes,
    has_root: bool,
    has_children: bool,
    has_records: bool,
}

/// An element outside any record.
struct Open {
    written: CompactString,
    name: CompactString,
    is_on_path: bool,
    /// The size of the scope outside it.
    declared: usize,
}

impl Parser for XmlParser {
    fn step(&mut self, view: &View) -> Step {
        self.next(view).unwrap_or_else(|message| Step::Bad(0, fault(Damage::Unreadable, message)))
    }

    fn must_replay(&self) -> bool {
        true
    }

    fn complete(&mut self, record: &mut Record) {
        record.extend_field_attributes(self.attributes.drain(..));
        for (uri, prefix) in self.prefixes.by_uri.iter().filter(|_| self.layout.xpaths) {
            record.header.set_attribute(format!("xmlns:{prefix}").trim_end_matches(':'), &**uri);
        }
    }
}

impl XmlParser {
    pub fn new(layout: ReadXml) -> Self {
        Self { seen: vec![0; layout.records.steps().len()], layout, ..Self::default() }
    }

    /// An error ends the reading.
    fn next(&mut self, view: &View) -> Result<Step, String> {
        let text = view.text;
        if text.is_empty() {
            return self.end(view);
        }
        if text[0] != b'<' {
            let length = memchr(b'<', text).unwrap_or(text.len());
            let is_stray = self.open.is_empty() && !text[..length].trim_ascii().is_empty();
            return if is_stray { Err(STRAY_TEXT.to_owned()) } else { Ok(Step::Skip(length)) };
        }
        let Some((kind, length)) = scan::markup(text) else {
            let cut_short = "The XML ends inside a tag or a comment. It may have been cut short.";
            return if view.at_end { Err(cut_short.to_owned()) } else { Ok(Step::NeedMore) };
        };
        match kind {
            Markup::Start | Markup::Empty => return self.start(view, kind, length),
            Markup::End => {
                let tag = self.decode(view, length).map_err(|fault| fault.message)?;
                let name = tag.trim_start_matches("</").trim_end_matches('>').trim_end();
                let open = self.open.pop().ok_or_else(|| format!("</{name}> closes nothing."))?;
                if open.written != name {
                    return Err(format!("</{name}> comes where </{}> should.", open.written));
                }
                self.scope.0.truncate(open.declared);
            }
            Markup::Characters if self.open.is_empty() => return Err(STRAY_TEXT.to_owned()),
            Markup::Characters => {}
            Markup::Other => self.follow_declaration(view, length)?,
        }
        Ok(Step::Skip(length))
    }

    fn end(&self, view: &View) -> Result<Step, String> {
        let is_in_vain = self.has_children && !self.has_records && !view.options.lenient;
        match self.open.last() {
            Some(open) => Err(unclosed(&open.written)),
            None if self.layout.one_document && !self.has_root => Err(NO_ROOT.to_owned()),
            None if is_in_vain => self.layout.records.mismatch().map_or(Ok(Step::End), Err),
            None => Ok(Step::End),
        }
    }

    fn start(&mut self, view: &View, kind: Markup, tag_length: usize) -> Result<Step, String> {
        let (depth, declared) = (self.open.len(), self.scope.0.len());
        if depth == 0 && self.has_root && self.layout.one_document {
            return Err(SECOND_ROOT.to_owned());
        }
        if depth == MAX_DEPTH {
            return Err(format!("Elements nest over {MAX_DEPTH} levels deep."));
        }
        let steps = self.layout.records.steps();
        let step = steps.get(depth).filter(|_| self.open.last().is_none_or(|parent| parent.is_on_path));
        let is_last = step.is_some() && depth + 1 == steps.len();
        let tag = self.decode(view, tag_length).map_err(|fault| fault.message);
        let tag = tag.and_then(|tag| self.scope.enter_text(&tag));
        // Nothing may change until it is known that no more text is needed.
        let mut seen = if depth == 0 { 0 } else { self.seen.get(depth).copied().unwrap_or(0) };
        // Where a record could be, a bad tag spoils only that record.
        let is_on_path = step.is_some_and(|step| tag.as_ref().map_or(is_last, |tag| step.matches(tag, &mut seen)));
        let mut record_length = None;
        if is_on_path && is_last {
            self.scope.0.truncate(declared);
            record_length = scan::element(view.text).or(view.at_end.then_some(view.text.len()));
            if record_length.is_none() {
                return Ok(Step::NeedMore);
            }
        }
        // Data Collector counts positions through the whole document, and XPath within each parent.
        if depth == 0 || !view.options.lenient {
            self.seen.iter_mut().skip(depth + 1).for_each(|inner| *inner = 0);
        }
        if let Some(count) = self.seen.get_mut(depth) {
            *count = seen;
        }
        (self.has_root, self.has_children) = (true, self.has_children || depth > 0);
        if let Some(length) = record_length {
            self.has_records = true;
            let outcome = self.record(view, length);
            self.scope.0.truncate(declared);
            return Ok(Step::of(length, outcome));
        }
        let tag = tag?;
        let name = self.prefixes.name(&self.layout, &tag.name, tag.namespace.as_ref())?;
        match kind {
            Markup::Start => self.open.push(Open { written: tag.name, name, is_on_path, declared }),
            _ => self.scope.0.truncate(declared),
        }
        Ok(Step::Skip(tag_length))
    }

    fn record(&mut self, view: &View, length: usize) -> Result<Value, Box<Fault>> {
        if let Err(mut fault) = view.record_text(length)
            && fault.damage == Damage::TooLong
        {
            if self.layout.records.is_root() {
                fault.message.push_str(" Or name a record element, to read the document in parts.");
            }
            return Err(fault);
        }
        let element =
            XmlElement::parse_in(&self.decode(view, length)?, &mut self.scope).map_err(|flaw| match flaw {
                Flaw::Structure(message) => fault(Damage::Unreadable, message),
                Flaw::Content(message) => fault(Damage::Malformed, message),
            })?;
        let ancestors = self.open.iter().filter(|_| self.layout.xpaths).flat_map(|open| ["/", &open.name]);
        let conversion = Conversion::new(&self.layout, view.options.lenient, &mut self.prefixes, ancestors.collect());
        let value;
        (value, self.attributes) = conversion.record(&element).map_err(|message| fault(Damage::Malformed, message))?;
        Ok(value)
    }

    /// A charset that was chosen or marked comes first. So does UTF-8 over a Western encoding, since an editor that
    /// saves a file as UTF-8 leaves its declaration as it was.
    fn decode<'a>(&self, view: &View<'a>, length: usize) -> Result<Cow<'a, str>, Box<Fault>> {
        let bytes = &view.text[..length];
        let applies = |declared: &&Encoding| {
            (view.charset == Charset::Detect && *declared != WINDOWS_1252)
                || (view.charset.is_verbatim() && str::from_utf8(bytes).is_err())
        };
        let Some(declared) = self.declared.filter(applies) else { return view.decode(length) };
        let invalid = || format!("The text is not valid {}, as it declares. Choose its charset.", declared.name());
        declared.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| Fault::malformed(invalid()))
    }

    fn follow_declaration(&mut self, view: &View, length: usize) -> Result<(), String> {
        let markup = &view.text[..length];
        if !markup.starts_with(b"<?xml") {
            return Ok(());
        }
        let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(markup).read_event() else { return Ok(()) };
        let label = declaration.encoding().and_then(Result::ok).unwrap_or("UTF-8".into());
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        let known = Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding);
        let known = known.filter(|encoding| encoding.is_ascii_compatible());
        if known.is_none() && view.charset == Charset::Detect {
            return Err(format!("The XML declares the encoding `{label}`, which is unknown. Save it as UTF-8."));
        }
        self.declared = known.filter(|&encoding| encoding != UTF_8);
        Ok(())
    }
}

fn fault(damage: Damage, message: String) -> Box<Fault> {
    let mut fault = Fault::malformed(message);
    (fault.code, fault.damage) = (CODE, damage);
    fault
}

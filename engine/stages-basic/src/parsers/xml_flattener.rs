//! XML Flattener.

use std::collections::HashMap;

use millrace_record::format::{XmlElement, XmlNode};
use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

use super::{MAX_GROWTH, too_much};

const WRONG_TYPE: &str = "CMN_0100";
const UNPARSED: &str = "DATA_FORMAT_303";

/// Turns the XML in a field into flat fields, with names such as `cart.item(0)#colour`.
///
/// Only names that repeat are numbered. The record is an error if the field is not text (CMN_0100) or not XML
/// (DATA_FORMAT_303).
#[derive(Form)]
pub struct XmlFlattener {
    /// The field that holds the XML.
    #[setting(tab = "Flatten", label = "Field to flatten", default = "/text")]
    field: FieldPath,
    /// Each element of this name, at any depth, makes a record. If this is blank, the whole document makes one.
    #[setting(example = "item")]
    record_element: String,
    /// Otherwise the records have only the new fields.
    #[setting(default = true)]
    keep_fields: bool,
    /// Lets a new field replace one of the same name. Otherwise the record is an error.
    #[setting(when(keep_fields = true))]
    overwrite: bool,
    /// The name of a map for the new fields. If this is blank, they join the record's own.
    #[setting(example = "flat", when(keep_fields = true))]
    output_field: String,
    /// What goes between an element's name and its child's.
    #[setting(default = ".")]
    element_separator: String,
    /// What goes between an element's name and its attribute's.
    #[setting(default = "#")]
    attribute_separator: String,
    /// Makes no fields for attributes.
    ignore_attributes: bool,
    /// Makes no `xmlns` field for an element that is in a namespace.
    ignore_namespaces: bool,
    /// Flattens as Data Collector does. It drops records that lack the field or the element, text that is all CDATA,
    /// and all but one piece of text that elements divide. Without overwriting, an attribute still replaces a field,
    /// and text gives way to one.
    #[setting(advanced)]
    lenient: bool,
}

impl StageType for XmlFlattener {
    const ABOUT: About = About {
        stage_type: "xml_flattener",
        label: "XML Flattener",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuListTree,
        streamsets: &["com_streamsets_pipeline_stage_processor_xmlflattener_XMLFlatteningDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a document one row",
        settings: "keep_fields: false",
        input: r#"{"text": "<cart no='8'><item>fig</item><item>plum</item></cart>"}"#,
        outputs: &[r#"{"cart#no": "8", "cart.item(0)": "fig", "cart.item(1)": "plum"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.text("field", "fromField", "");
        from.text("record_element", "recordDelimiter", "");
        if from.flag("keep_fields", "keepOriginalFields", true) {
            from.flag("overwrite", "newFieldOverwrites", false);
            from.text("output_field", "outputField", "");
        }
        from.text("element_separator", "fieldDelimiter", ".");
        from.text("attribute_separator", "attrDelimiter", "#");
        from.flag("ignore_attributes", "ignoreAttributes", false);
        from.flag("ignore_namespaces", "ignoreNamespace", false);
        from.set("lenient", true);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let target = FieldPath::parse(&format!("/{}", self.output_field.trim_start_matches('/')))
            .unwrap_or_else(|_| FieldPath::default().child(Step::Key(self.output_field.as_str().into())));
        Ok(Logic::Processor(Box::new(Flattener { settings: self, target })))
    }
}

struct Flattener {
    settings: XmlFlattener,
    target: FieldPath,
}

/// A field to be made.
struct Flat {
    name: CompactString,
    text: CompactString,
    is_attribute: bool,
}

impl Processor for Flattener {
    fn process(&self, record: Record, output: &mut Output) {
        match self.records(&record) {
            Ok(records) => records.into_iter().for_each(|record| output.emit(record)),
            Err(error) => output.reject(record, error),
        }
    }
}

impl Flattener {
    fn records(&self, record: &Record) -> Result<Vec<Record>, RecordError> {
        let XmlFlattener { field, lenient, keep_fields, .. } = &self.settings;
        let unparsed = |reason: &str| RecordError::new(UNPARSED, format!("{field} cannot be flattened. {reason}"));
        let root = match record.get(field) {
            Some(Value::String(text)) => XmlElement::parse(text.trim()).map_err(|reason| unparsed(&reason))?,
            None if *lenient => return Ok(Vec::new()),
            None => return Err(unparsed("The record has no such field.")),
            Some(Value::Null(_)) => return Err(unparsed("It is null.")),
            Some(other) => {
                return Err(RecordError::new(WRONG_TYPE, format!("{field} is a {}, not text.", other.value_type())));
            }
        };
        let mut elements = Vec::new();
        self.find(&root, &mut elements);
        if elements.is_empty() && !lenient {
            return Err(unparsed("It has no record element, so the record would be lost."));
        }
        let mut shared = match keep_fields {
            true => record.clone(),
            false => Record::with_header(Map::new().into(), record.header.clone()),
        };
        if shared.get(&self.target).is_none() {
            shared
                .set(&self.target, Map::new().into())
                .map_err(|error| RecordError::new(WRONG_TYPE, error.to_string()))?;
        }
        let copies = shared.approximate_size().saturating_mul(elements.len());
        let mut room = MAX_GROWTH.checked_sub(copies).ok_or_else(|| too_much(UNPARSED))?;
        let mut records = Vec::new();
        for element in elements {
            let (mut flats, mut record) = (Vec::new(), shared.clone());
            self.flatten(element, &element.name, &mut flats, &mut room).ok_or_else(|| too_much(UNPARSED))?;
            self.add(flats, &mut record)?;
            records.push(record);
        }
        Ok(records)
    }

    fn find<'a>(&self, element: &'a XmlElement, found: &mut Vec<&'a XmlElement>) {
        let wanted = &self.settings.record_element;
        if wanted.is_empty() || element.name == wanted {
            found.push(element);
        } else {
            element.elements().for_each(|child| self.find(child, found));
        }
    }

    /// `None` once there is no more room, in bytes.
    fn flatten(&self, element: &XmlElement, name: &str, flats: &mut Vec<Flat>, room: &mut usize) -> Option<()> {
        let settings = &self.settings;
        let mut push = |attribute: Option<&str>, text: &str| {
            let suffix = attribute.into_iter().flat_map(|attribute| [settings.attribute_separator.as_str(), attribute]);
            let name: CompactString = [name].into_iter().chain(suffix).collect();
            *room = room.checked_sub(name.len() + text.len() + size_of::<Flat>())?;
            flats.push(Flat { name, text: text.into(), is_attribute: attribute.is_some() });
            Some(())
        };
        for attribute in element.attributes.iter().filter(|it| !settings.ignore_attributes && it.name != "xmlns") {
            push(Some(&attribute.name), &attribute.value)?;
        }
        if let Some(uri) = element.namespace.as_ref().filter(|_| !settings.ignore_namespaces) {
            push(Some("xmlns"), uri)?;
        }
        if let Some(text) = self.text(element) {
            push(None, &text)?;
        }
        let mut counts = HashMap::<&str, (usize, usize)>::new();
        element.elements().for_each(|child| counts.entry(&child.name).or_default().0 += 1);
        for child in element.elements() {
            let (total, seen) = counts.get_mut(child.name.as_str())?;
            let number = if *total > 1 { format!("({seen})") } else { String::new() };
            *seen += 1;
            *room = room.checked_sub(name.len())?;
            self.flatten(child, &[name, &settings.element_separator, &child.name, &number].concat(), flats, room)?;
        }
        Some(())
    }

    fn text(&self, element: &XmlElement) -> Option<CompactString> {
        if !self.settings.lenient {
            return element.text();
        }
        let mut pieces = element.children.iter().filter_map(|child| match child {
            XmlNode::Text { text, is_all_cdata: false } if !text.trim_ascii().is_empty() => Some(text),
            _ => None,
        });
        if self.replaces() { pieces.next_back() } else { pieces.next() }.cloned()
    }

    fn replaces(&self) -> bool {
        self.settings.overwrite || !self.settings.keep_fields
    }

    fn add(&self, flats: Vec<Flat>, record: &mut Record) -> Result<(), RecordError> {
        let not_map = || RecordError::new(WRONG_TYPE, format!("{} is not a map, so it takes no fields.", self.target));
        let fields = record.get_mut(&self.target).and_then(Value::as_map_mut).ok_or_else(not_map)?;
        let mut places: HashMap<_, _> = fields.keys().cloned().zip(0..).collect();
        for Flat { name, text, is_attribute } in flats {
            let lenient = self.settings.lenient;
            match places.get(&name).and_then(|&at| fields.get_index_mut(at)) {
                None => {
                    places.insert(name.clone(), fields.len());
                    fields.push_new(name, text.into());
                }
                Some(old) if self.settings.overwrite || (lenient && (is_attribute || self.replaces())) => {
                    *old = text.into();
                }
                Some(_) if lenient => {}
                Some(_) => {
                    let remedy = "Name an output field, change the separators, or allow overwriting";
                    return Err(RecordError::new(UNPARSED, format!("There is already a field `{name}`. {remedy}.")));
                }
            }
        }
        Ok(())
    }
}

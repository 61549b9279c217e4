//! The settings of the XML format. Origins and the XML Parser share those for reading.

use millrace_record::format::{ElementPath, ReadXml, WriteXml, is_xml_name};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Form, SettingError, json};

#[derive(Debug, Form)]
pub struct ReadXmlForm {
    /// The name of the root's children that are records, or a path such as `/shop/*/jar[@lid='cork']`. If this is
    /// blank, the whole document is one record.
    #[setting(example = "order")]
    record_element: String,
    /// The namespaces that the path's prefixes stand for.
    #[setting(advanced)]
    namespaces: Vec<Namespace>,
    /// Puts the fields under the name of their element.
    keep_element_name: bool,
    /// Makes XML's attributes the field attributes `xmlAttr:name`, rather than the fields `attr|name`.
    #[setting(label = "Use field attributes", advanced)]
    field_attributes: bool,
    /// Gives each value the field attribute `xpath`, which says where it was.
    #[setting(label = "Add XPaths", advanced)]
    xpaths: bool,
    /// Gives each namespace one prefix in field names, and `ns1`, `ns2` and so on to those without. Otherwise names
    /// are as written.
    #[setting(advanced)]
    prefix_namespaces: bool,
}

#[derive(Debug, Form)]
struct Namespace {
    /// As the path has it. It need not be the document's.
    #[setting(required, example = "p")]
    prefix: String,
    /// As the document declares it.
    #[setting(label = "URI", required, example = "urn:pantry")]
    uri: String,
}

impl ReadXmlForm {
    pub fn layout(self) -> Result<ReadXml, SettingError> {
        let namespaces: Vec<_> = self.namespaces.into_iter().map(|row| (row.prefix, row.uri)).collect();
        let records = ElementPath::parse(&self.record_element, &namespaces)
            .map_err(|message| SettingError::new("record_element", message))?;
        let Self { keep_element_name, field_attributes, xpaths, prefix_namespaces, .. } = self;
        Ok(ReadXml { records, keep_element_name, field_attributes, xpaths, prefix_namespaces, one_document: false })
    }

    pub fn translate(from: &mut Translation) {
        from.text("record_element", "xmlRecordElement", "");
        match from.get("xPathNamespaceContext").and_then(|value| value.as_object()) {
            Some(map) => {
                let rows: Vec<_> = map.iter().map(|(prefix, uri)| json!({"prefix": prefix, "uri": uri})).collect();
                from.set("namespaces", rows);
            }
            None => from.table("namespaces", "xPathNamespaceContext", |row| {
                row.text("prefix", "key", "");
                row.text("uri", "value", "");
            }),
        }
        // An export without this is older than the setting, and upgrading it turns that off.
        from.flag("keep_element_name", "preserveRootElement", false);
        from.flag("field_attributes", "outputFieldAttributes", false);
        from.flag("xpaths", "includeFieldXpathAttributes", false);
        from.set("prefix_namespaces", true);
    }
}

#[derive(Debug, Form)]
pub struct WriteXmlForm {
    /// The element round all the records. If this is blank, each record is a document of its own.
    #[setting(default = "records")]
    root_element: String,
    /// The element round each record's fields. If this is blank, a record must have one field, which is its element.
    #[setting(default = "record")]
    record_element: String,
    /// Puts each element on a line of its own, indented.
    #[setting(default = true)]
    pretty: bool,
}

impl WriteXmlForm {
    pub fn layout(self) -> Result<WriteXml, SettingError> {
        let Self { root_element, record_element, pretty } = self;
        for (setting, name) in [("root_element", &root_element), ("record_element", &record_element)] {
            if !name.is_empty() && (!is_xml_name(name) || name.contains(':')) {
                let message = format!("`{name}` cannot be the name. Start with a letter, and use no space or colon.");
                return Err(SettingError::new(setting, message));
            }
        }
        Ok(WriteXml { root_element, record_element, pretty })
    }

    pub fn translate(from: &mut Translation) {
        from.set("root_element", "");
        from.set("record_element", "");
        from.flag("pretty", "xmlPrettyPrint", true);
        if from.get_flag("xmlValidateSchema", false) {
            from.unsupported("Validating XML against a schema", ["xmlValidateSchema", "xmlSchema"]);
        }
    }
}

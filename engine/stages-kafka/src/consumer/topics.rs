//! Which topics an origin reads.

use millrace_record::java::Regex;
use millrace_stage::SettingError;
use rdkafka::metadata::Metadata;

use crate::cluster::{Probe, check_topic_name, topic_names};

pub enum Topics {
    /// Each after the setting that names it.
    Named(Vec<(String, String)>),
    /// It is matched here and not by librdkafka, whose dialect is not that of the other stages.
    Matching(Box<Regex>),
}

impl Topics {
    pub fn named(topics: impl IntoIterator<Item = (String, String)>) -> Result<Self, SettingError> {
        let checked = topics.into_iter().map(|(field, topic)| match check_topic_name(topic.trim()) {
            Ok(()) => Ok((field, topic.trim().to_owned())),
            Err(rule) => Err(SettingError::new(field, rule)),
        });
        checked.collect::<Result<_, _>>().map(Self::Named)
    }

    pub fn check(&self, probe: &Probe) -> Result<(), SettingError> {
        match self {
            Self::Named(topics) => topics.iter().try_for_each(|(field, topic)| probe.check_topic(field, topic, false)),
            Self::Matching(_) => probe.metadata(None).map(drop),
        }
    }

    /// In order, each once. `all` describes every topic of the cluster.
    pub fn names<E>(&self, all: impl FnOnce() -> Result<Metadata, E>) -> Result<Vec<String>, E> {
        let mut names: Vec<_> = match self {
            Self::Named(topics) => topics.iter().map(|(_, topic)| topic.clone()).collect(),
            Self::Matching(pattern) => {
                topic_names(&all()?).into_iter().filter(|name| pattern.matches(name).unwrap_or(false)).collect()
            }
        };
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

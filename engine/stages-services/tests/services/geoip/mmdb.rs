//! Writes a small database in the MaxMind DB format.

use std::net::IpAddr;

use millrace_stage::Json;

#[derive(Clone, Copy)]
enum Branch {
    Empty,
    Node(usize),
    Data(usize),
}

/// Each network is written as in `203.0.113.0/24`. `ip_version` is 4 or 6.
pub fn database(database_type: &str, ip_version: u8, networks: &[(&str, Json)]) -> Vec<u8> {
    let (mut nodes, mut data) = (vec![[Branch::Empty; 2]], Vec::new());
    for (network, entry) in networks {
        let (address, length) = network.split_once('/').unwrap();
        let (bits, width) = match address.parse().unwrap() {
            IpAddr::V4(address) => (u128::from(address.to_bits()), 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        // In an IPv6 tree, IPv4 is the first 2^32 addresses.
        let (top, last) = (if ip_version == 6 { 128 } else { 32 }, width - length.parse::<u32>().unwrap());
        let (side, mut at) = (|bit: u32| usize::from((bits >> bit) & 1 == 1), 0);
        for bit in (last + 1..top).rev() {
            if let Branch::Node(next) = nodes[at][side(bit)] {
                at = next;
            } else {
                nodes.push([Branch::Empty; 2]);
                nodes[at][side(bit)] = Branch::Node(nodes.len() - 1);
                at = nodes.len() - 1;
            }
        }
        nodes[at][side(last)] = Branch::Data(data.len());
        encode(entry, &mut data);
    }
    let number = |branch: &Branch| match branch {
        Branch::Empty => nodes.len(),
        Branch::Node(at) => *at,
        Branch::Data(at) => nodes.len() + 16 + at,
    };
    let mut file: Vec<u8> = nodes.iter().flatten().flat_map(|branch| (number(branch) as u32).to_be_bytes()).collect();
    file.extend([[0; 16].as_slice(), &data, b"\xab\xcd\xefMaxMind.com"].concat());
    const UINT16: u8 = 5;
    const UINT64: u8 = 9;
    let numbers = [
        ("binary_format_major_version", UINT16, 2),
        ("binary_format_minor_version", UINT16, 0),
        ("build_epoch", UINT64, 1),
        ("ip_version", UINT16, ip_version.into()),
        ("node_count", UINT32, nodes.len() as u16),
        ("record_size", UINT16, 32),
    ];
    control(MAP, numbers.len() + 3, &mut file);
    for (name, kind, number) in numbers {
        encode(&name.into(), &mut file);
        control(kind, 2, &mut file);
        file.extend(u16::to_be_bytes(number));
    }
    let description = millrace_stage::json!({"en": "For tests"});
    for (name, value) in
        [("database_type", database_type.into()), ("languages", ["en"].into()), ("description", description)]
    {
        encode(&name.into(), &mut file);
        encode(&value, &mut file);
    }
    file
}

const STRING: u8 = 2;
const DOUBLE: u8 = 3;
const UINT32: u8 = 6;
const MAP: u8 = 7;
const ARRAY: u8 = 11;
const BOOLEAN: u8 = 14;

fn encode(value: &Json, bytes: &mut Vec<u8>) {
    match value {
        Json::Null => panic!("the format has no null"),
        Json::Bool(flag) => control(BOOLEAN, usize::from(*flag), bytes),
        Json::String(text) => {
            control(STRING, text.len(), bytes);
            bytes.extend(text.bytes());
        }
        Json::Number(number) if number.is_f64() => {
            control(DOUBLE, 8, bytes);
            bytes.extend(number.as_f64().unwrap().to_be_bytes());
        }
        Json::Number(number) => {
            control(UINT32, 4, bytes);
            bytes.extend(u32::try_from(number.as_u64().unwrap()).unwrap().to_be_bytes());
        }
        Json::Array(items) => {
            control(ARRAY, items.len(), bytes);
            items.iter().for_each(|item| encode(item, bytes));
        }
        Json::Object(entries) => {
            control(MAP, entries.len(), bytes);
            for (name, item) in entries {
                encode(&name.as_str().into(), bytes);
                encode(item, bytes);
            }
        }
    }
}

fn control(kind: u8, size: usize, bytes: &mut Vec<u8>) {
    let size = u8::try_from(size).unwrap();
    bytes.push((if kind > 7 { 0 } else { kind << 5 }) | size.min(29));
    bytes.extend(kind.checked_sub(7).filter(|extended| *extended > 0));
    bytes.extend(size.checked_sub(29));
}

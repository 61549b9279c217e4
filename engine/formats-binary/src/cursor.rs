//! Numbers and byte strings as Avro stores them, and Parquet's headers too.

use std::io::Read;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use crate::bounds::MAX_DIGITS;

pub const CUT_SHORT: &str = "it is cut short";

pub fn unsigned(input: &mut impl Read) -> Result<u64, String> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = array(input)?;
        number |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err("a number has no end".to_owned())
}

pub fn long(input: &mut impl Read) -> Result<i64, String> {
    unsigned(input).map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
}

pub fn int(input: &mut impl Read) -> Result<i32, String> {
    long(input)?.try_into().map_err(|_| "an int is out of range".to_owned())
}

pub fn size(input: &mut impl Read) -> Result<usize, String> {
    long(input)?.try_into().map_err(|_| "a length is negative".to_owned())
}

/// How many items of an array or a map come next. After the last it is 0.
pub fn item_count(input: &mut impl Read) -> Result<u64, String> {
    let count = long(input)?;
    if count < 0 {
        // Their size follows, for a reader that skips them.
        long(input)?;
    }
    Ok(count.unsigned_abs())
}

pub fn array<const N: usize>(input: &mut impl Read) -> Result<[u8; N], String> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(|_| CUT_SHORT)?;
    Ok(bytes)
}

pub fn take<'a>(input: &mut &'a [u8], length: usize) -> Result<&'a [u8], String> {
    input.split_off(..length).ok_or_else(|| CUT_SHORT.to_owned())
}

pub fn sized<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], String> {
    let length = size(input)?;
    take(input, length)
}

pub fn utf8(bytes: &[u8]) -> Result<&str, String> {
    str::from_utf8(bytes).map_err(|_| "a text is not valid UTF-8".to_owned())
}

/// From two's complement, with the highest byte first.
pub fn decimal(unscaled: &[u8], scale: i64) -> Result<BigDecimal, String> {
    if unscaled.len() > MAX_DIGITS / 2 || scale.unsigned_abs() > MAX_DIGITS as u64 {
        return Err(format!("a decimal has more than {MAX_DIGITS} digits"));
    }
    Ok(BigDecimal::new(BigInt::from_signed_bytes_be(unscaled), scale))
}

pub fn put_long(number: i64, output: &mut Vec<u8>) {
    let mut zigzag = ((number << 1) ^ (number >> 63)).cast_unsigned();
    while zigzag >= 0x80 {
        output.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    output.push(zigzag as u8);
}

pub fn put_sized(bytes: &[u8], output: &mut Vec<u8>) {
    put_long(bytes.len() as i64, output);
    output.extend_from_slice(bytes);
}

//! Any Thrift value, with a struct's fields known by their ids.
//!
//! Versions of Hive add fields and never renumber them, so one reader serves all, and only the few
//! fields in use are named anywhere.

use std::{borrow::Cow, collections::BTreeMap};

use thrift::{
    ProtocolErrorKind, new_protocol_error,
    protocol::{
        TFieldIdentifier, TInputProtocol, TListIdentifier, TMapIdentifier, TOutputProtocol, TType,
    },
};

const MAX_DEPTH: usize = 32;
/// The memory that one reply may take.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// A field that was not sent.
    Absent,
    Bool(bool),
    I32(i32),
    I64(i64),
    Double(f64),
    Bytes(Vec<u8>),
    Struct(Vec<(i16, Value)>),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

impl<'a> FromIterator<&'a str> for Value {
    fn from_iter<T: IntoIterator<Item = &'a str>>(texts: T) -> Self {
        Self::List(texts.into_iter().map(Self::from).collect())
    }
}

impl Value {
    pub fn of(fields: impl Into<Vec<(i16, Value)>>) -> Self {
        Self::Struct(fields.into())
    }

    pub fn fields(&self) -> &[(i16, Value)] {
        if let Self::Struct(fields) = self { fields } else { &[] }
    }

    pub fn field(&self, id: i16) -> &Self {
        let field = self.fields().iter().find(|(own, _)| *own == id);
        field.map_or(&Self::Absent, |(_, value)| value)
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    /// Without NUL, which Hive allows in a comment and Postgres could not store.
    pub fn text(&self) -> String {
        match String::from_utf8_lossy(self.bytes()) {
            Cow::Borrowed(text) if !text.contains('\0') => text.into(),
            text => text.replace('\0', r"\0"),
        }
    }

    /// Hive says "nothing" with an absent field and with empty text alike.
    pub fn optional(&self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty())
    }

    pub fn texts(&self) -> BTreeMap<String, String> {
        let Self::Map(entries) = self else { return BTreeMap::new() };
        entries.iter().map(|(key, value)| (key.text(), value.text())).collect()
    }

    pub fn integer(&self) -> Option<i64> {
        match *self {
            Self::I32(number) => Some(number.into()),
            Self::I64(number) => Some(number),
            _ => None,
        }
    }

    pub fn read_struct(input: &mut dyn TInputProtocol) -> thrift::Result<Self> {
        Reader { input, bytes_left: MAX_BYTES }.read(TType::Struct, 0)
    }

    fn kind(&self) -> TType {
        match self {
            Self::Bool(_) => TType::Bool,
            Self::I32(_) => TType::I32,
            Self::I64(_) => TType::I64,
            Self::Double(_) => TType::Double,
            Self::Absent | Self::Bytes(_) => TType::String,
            Self::Struct(_) => TType::Struct,
            Self::List(_) => TType::List,
            Self::Map(_) => TType::Map,
        }
    }

    /// For the binary protocol, which marks only the end of a struct. Our maps hold text.
    pub fn write(&self, output: &mut dyn TOutputProtocol) -> thrift::Result<()> {
        match self {
            Self::Bool(value) => output.write_bool(*value),
            Self::I32(value) => output.write_i32(*value),
            Self::I64(value) => output.write_i64(*value),
            Self::Double(value) => output.write_double(*value),
            Self::Absent | Self::Bytes(_) => output.write_bytes(self.bytes()),
            Self::Struct(fields) => {
                for (id, value) in fields {
                    let (name, field_type, id) = (None, value.kind(), Some(*id));
                    output.write_field_begin(&TFieldIdentifier { name, field_type, id })?;
                    value.write(output)?;
                }
                output.write_field_stop()
            }
            Self::List(items) => {
                let kind = items.first().map_or(TType::String, Self::kind);
                output.write_list_begin(&TListIdentifier::new(kind, items.len() as i32))?;
                items.iter().try_for_each(|item| item.write(output))
            }
            Self::Map(entries) => {
                let map = TMapIdentifier::new(TType::String, TType::String, entries.len() as i32);
                output.write_map_begin(&map)?;
                entries
                    .iter()
                    .try_for_each(|(key, value)| key.write(output).and(value.write(output)))
            }
        }
    }
}

/// It pays for each value as it arrives, and never reserves what a reply only announces.
struct Reader<'a> {
    input: &'a mut dyn TInputProtocol,
    bytes_left: usize,
}

impl Reader<'_> {
    fn read(&mut self, kind: TType, depth: usize) -> thrift::Result<Value> {
        if depth > MAX_DEPTH {
            return Err(new_protocol_error(
                ProtocolErrorKind::DepthLimit,
                "it is nested too deeply",
            ));
        }
        let value = match kind {
            TType::Bool => Value::Bool(self.input.read_bool()?),
            TType::I08 => Value::I32(self.input.read_i8()?.into()),
            TType::I16 => Value::I32(self.input.read_i16()?.into()),
            TType::I32 => Value::I32(self.input.read_i32()?),
            TType::I64 => Value::I64(self.input.read_i64()?),
            TType::Double => Value::Double(self.input.read_double()?),
            TType::String => Value::Bytes(self.input.read_bytes()?),
            TType::Struct => Value::Struct(self.fields(depth + 1)?),
            // A set is written as a list is.
            TType::List | TType::Set => {
                let list = self.input.read_list_begin()?;
                let items = (0..list.size).map(|_| self.read(list.element_type, depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            TType::Map => {
                let map = self.input.read_map_begin()?;
                let mut read = |kind: Option<_>| self.read(kind.unwrap_or(TType::Void), depth + 1);
                let entries =
                    (0..map.size).map(|_| Ok((read(map.key_type)?, read(map.value_type)?)));
                Value::Map(entries.collect::<thrift::Result<_>>()?)
            }
            _ => return Err(new_protocol_error(ProtocolErrorKind::InvalidData, "an unknown type")),
        };
        let left = self.bytes_left.checked_sub(size_of::<(i16, Value)>() + value.bytes().len());
        let too_large = || new_protocol_error(ProtocolErrorKind::SizeLimit, "it is too large");
        self.bytes_left = left.ok_or_else(too_large)?;
        Ok(value)
    }

    fn fields(&mut self, depth: usize) -> thrift::Result<Vec<(i16, Value)>> {
        let mut fields = Vec::new();
        loop {
            let field = self.input.read_field_begin()?;
            if field.field_type == TType::Stop {
                return Ok(fields);
            }
            fields.push((field.id.unwrap_or_default(), self.read(field.field_type, depth)?));
        }
    }
}

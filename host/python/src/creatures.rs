//! Batches of creatures, from genomes, from JSON or from the parameters of one body.

use ambler::kernel::{CreatureError, Genome};
use ambler::search::episode::{CreatureDef, CreatureSpec, parse_creature};
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The 116 bytes of each genome in hex, one after the other. A genome of 72 digits has weights of 0.
#[pyfunction]
pub fn parse_genomes(python: Python<'_>, texts: Vec<String>) -> PyResult<Bound<'_, PyArray1<u8>>> {
    let parse = |(row, text): (usize, &String)| match text.trim().parse::<Genome>() {
        Ok(genome) => Ok(genome.to_padded_bytes()),
        Err(error) => Err(PyValueError::new_err(format!("genomes, row {row}: {error}"))),
    };
    let genomes = texts.iter().enumerate().map(parse).collect::<PyResult<Vec<_>>>()?;
    Ok(PyArray1::from_vec(python, genomes.into_flattened()))
}

/// Valid creatures. They are copies, so other Python threads are free to change the arrays that they came from.
#[pyclass(frozen, module = "ambler._native")]
pub struct Creatures(pub Vec<CreatureSpec>);

impl Creatures {
    pub fn get_single(&self) -> PyResult<&CreatureSpec> {
        let [creature] = &self.0[..] else {
            return Err(PyValueError::new_err(format!("expected one creature, found {}", self.0.len())));
        };
        Ok(creature)
    }

    fn apply_rows(&self, rows: PyReadonlyArray2<f64>) -> PyResult<Vec<Result<CreatureDef, CreatureError>>> {
        let body = self.get_single()?.to_definition();
        Ok(rows.as_slice()?.chunks(rows.shape()[1].max(1)).map(|row| body.with_parameters(row)).collect())
    }
}

#[pymethods]
impl Creatures {
    #[staticmethod]
    fn from_genomes(rows: PyReadonlyArray2<u8>) -> PyResult<Self> {
        let genomes =
            rows.as_slice()?.chunks(rows.shape()[1].max(1)).map(|row| Genome::from_bytes(row).map(Into::into));
        genomes
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| PyValueError::new_err("genomes: expected rows of 36 or 116 bytes"))
    }

    /// Each of `cases` is a JSON object with `genome` or `creature`.
    #[staticmethod]
    fn from_cases(cases: Vec<String>) -> PyResult<Self> {
        let parse = |(row, case): (usize, &String)| {
            let location = if cases.len() > 1 { format!("creatures, row {row}: ") } else { String::new() };
            let result = parse_creature(case.as_bytes()).map(|(creature, _)| creature);
            result.map_err(|error| PyValueError::new_err(format!("{location}{error}")))
        };
        cases.iter().enumerate().map(parse).collect::<PyResult<_>>().map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// The single creature's modules, as JSON.
    fn to_json(&self) -> PyResult<String> {
        Ok(serde_json::json!(self.get_single()?.to_definition().to_json()).to_string())
    }

    /// The name, the value and the bounds of each of the single creature's parameters.
    fn list_parameters(&self) -> PyResult<Vec<(String, f64, f64, f64)>> {
        let parameters = self.get_single()?.to_definition().list_parameters().into_iter();
        let describe = parameters.map(|(module, field, value)| {
            let [min, max] = CreatureDef::get_bounds(field);
            (format!("modules[{module}].{field}"), value, min, max)
        });
        Ok(describe.collect())
    }

    /// The single creature's body with each of the `rows` of parameters.
    fn with_parameters(&self, rows: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let creatures = self.apply_rows(rows)?.into_iter().enumerate().map(|(row, result)| {
            result.map(Into::into).map_err(|error| PyValueError::new_err(format!("parameters, row {row}: {error}")))
        });
        creatures.collect::<PyResult<_>>().map(Self)
    }

    /// Whether `with_parameters` accepts each of the `rows`.
    fn check_parameters(&self, rows: PyReadonlyArray2<f64>) -> PyResult<Vec<bool>> {
        Ok(self.apply_rows(rows)?.iter().map(Result::is_ok).collect())
    }
}

import { useMay } from "../api/session";
import { DbtImport } from "./DbtImport";
import { SheetExport } from "./SheetExport";
import { SheetImport } from "./SheetImport";

export function Imports() {
  return (
    <>
      <SheetExport />
      {useMay("IMPORT_SHEET") && <SheetImport />}
      {useMay("IMPORT_DBT") && <DbtImport />}
    </>
  );
}

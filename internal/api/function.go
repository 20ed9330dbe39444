package api

// FunctionKind is the kind of Krispr's own functionConfig.
const FunctionKind = "Krispr"

// FunctionConfig is that document without its metadata.
type FunctionConfig struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Spec       Function `json:"spec"`
}

// Function is the spec of a functionConfig.
type Function struct {
	Mutators  []string          `json:"mutators" doc:"Config directories, relative to the kustomization."`
	Inline    []Any             `json:"inline" doc:"Config documents, which follow those of the directories."`
	Namespace string            `json:"namespace" doc:"The namespace of objects that give none."`
	Vars      map[string]Scalar `json:"vars" doc:"What expressions see as vars."`
	Now       string            `json:"now" doc:"The stamp: an RFC 3339 time, git, clock or none (the default)."`
	Pause     Duration          `json:"pause" doc:"Overrides the config's pause."`
}

// Package api describes the documents that users write. The loader checks each
// document against these types, and the JSON Schema is generated from them.
//
// Beside json, a field may have these tags: doc is its description, enum lists
// its values, and required marks it as such.
package api

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Version is the apiVersion of every document.
const Version = "krispr.dev/v1"

// Document is a config document with a spec of that type.
type Document[Spec any] struct {
	APIVersion string   `json:"apiVersion" required:"true"`
	Kind       string   `json:"kind" required:"true"`
	Metadata   Metadata `json:"metadata" required:"true"`
	Spec       Spec     `json:"spec" required:"true"`
}

// Metadata names a document.
type Metadata struct {
	Name        string            `json:"name" required:"true" doc:"A DNS label. Owners and records refer to a mutator by it."`
	Namespace   string            `json:"namespace" doc:"Ignored."`
	Labels      map[string]string `json:"labels" doc:"Ignored."`
	Annotations map[string]string `json:"annotations" doc:"Ignored."`
}

// ContainerMutator adds a container to pods.
type ContainerMutator struct {
	Injection
	Match    Match  `json:"match" doc:"Which pods get it. By default, every Linux pod."`
	Canary   Canary `json:"canary" doc:"Fields that are merged over spec for some of the pods."`
	Required bool   `json:"required" doc:"Validation refuses a matching pod without the container, and owners cannot opt out."`
}

// Injection is the part of a ContainerMutator that a canary can change.
type Injection struct {
	Type     string `json:"type" enum:"sidecar,init,container" doc:"A native sidecar (the default), a plain init container, or a regular container."`
	Position string `json:"position" enum:"first,last" doc:"Before (the default) or after the owner's init containers."`
	Parts
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets" doc:"Added to the pod."`
	Params           map[string]Param              `json:"params" doc:"What an owner may set with the annotation MUTATOR.krispr.dev/PARAM."`
}

// Parts are the fields whose strings may hold expressions.
type Parts struct {
	Container     corev1.Container  `json:"container" doc:"The container. It needs an image; its name defaults to the mutator's."`
	Volumes       []corev1.Volume   `json:"volumes" doc:"Added to the pod."`
	AppContainers AppContainers     `json:"appContainers" doc:"Added to each of the owner's containers."`
	Labels        map[string]string `json:"labels" doc:"Added to the pod."`
	Annotations   map[string]string `json:"annotations" doc:"Added to the pod."`
}

// AppContainers is what the owner's containers get.
type AppContainers struct {
	Env          []corev1.EnvVar      `json:"env"`
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts"`
}

// Canary is a variant for some pods.
type Canary struct {
	Match Match `json:"match" required:"true" doc:"Which of the mutator's pods get the canary."`
	Injection
}

// Param is a value that an owner may override.
type Param struct {
	Type    string   `json:"type" enum:"string,int,bool,quantity" doc:"The default is string."`
	Default Scalar   `json:"default" required:"true" doc:"The value when the owner sets none."`
	Enum    []Scalar `json:"enum" doc:"The only values allowed."`
	Min     Scalar   `json:"min" doc:"The least int or quantity allowed."`
	Max     Scalar   `json:"max" doc:"The greatest int or quantity allowed."`
	Pattern string   `json:"pattern" doc:"A regular expression that the whole string must match."`
}

// Match selects pods. Every condition given must hold.
type Match struct {
	Namespaces        []string             `json:"namespaces" doc:"Globs, one of which the namespace must match."`
	ExcludeNamespaces []string             `json:"excludeNamespaces" doc:"Globs, none of which the namespace may match."`
	Workloads         []string             `json:"workloads" doc:"Globs, one of which the workload's name must match."`
	Selector          metav1.LabelSelector `json:"selector" doc:"A selector for the pod's labels."`
	OptIn             bool                 `json:"optIn" doc:"The pod's krispr.dev/enable annotation must name the mutator."`
	OS                string               `json:"os" enum:"linux,windows,any" doc:"The pod's operating system. The default is linux."`
	When              string               `json:"when" doc:"A CEL expression that must be true."`
	Percent           float64              `json:"percent" doc:"The share of workloads, from 0 to 100. Raising it only adds workloads."`
}

// ExecMutator runs a program on each pod.
type ExecMutator struct {
	Command  []string          `json:"command" required:"true" doc:"The program and its arguments. There is no shell, and a relative path is relative to this file."`
	Revision Scalar            `json:"revision" doc:"The program's version, as records, status and recalls name it."`
	Env      map[string]string `json:"env" doc:"The program's whole environment, beside PATH."`
	Timeout  Duration          `json:"timeout" doc:"How long it may take for one pod. The default is 1s."`
	Match    Match             `json:"match" doc:"Which pods it runs on. By default, every Linux pod."`
}

// PodCheck judges the final pod.
type PodCheck struct {
	Match  Match  `json:"match" doc:"Which pods are judged. By default, every Linux pod."`
	Action string `json:"action" enum:"deny,warn" doc:"What a failed rule does. The default is deny."`
	Rules  []Rule `json:"rules" required:"true"`
}

// Rule is one demand of a PodCheck.
type Rule struct {
	Expression string `json:"expression" required:"true" doc:"A CEL expression that must be true."`
	Message    string `json:"message" doc:"What the owner is told when it is not."`
}

// Recall lifts the pause from pods that carry something bad.
type Recall struct {
	Mutator   string   `json:"mutator" required:"true" doc:"The mutator's name. Its own file may be gone."`
	Images    []string `json:"images" doc:"Globs for the bad images."`
	Revisions []Scalar `json:"revisions" doc:"The bad revisions."`
	Reason    string   `json:"reason" doc:"Why, for those who meet the recall."`
}

// Settings holds what is not one mutator's business.
type Settings struct {
	Pause             Duration       `json:"pause" doc:"How long a stamp is fresh. The default is 14d, and 0 turns the pause off."`
	ExcludeNamespaces []string       `json:"excludeNamespaces" doc:"Globs for namespaces that get nothing. The default is kube-system and kube-node-lease."`
	Workloads         []WorkloadKind `json:"workloads" doc:"More kinds that hold pod templates."`
}

// WorkloadKind says where a custom resource keeps its pod templates.
type WorkloadKind struct {
	Group string   `json:"group"`
	Kind  string   `json:"kind" required:"true"`
	Paths []string `json:"paths" required:"true" doc:"Dotted paths to templates, in which * is every list item or map value."`
}

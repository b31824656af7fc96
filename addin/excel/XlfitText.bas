' Words for people: text outside ASCII, and the help in the function wizard.
Option Explicit
Option Private Module

' VBA source has one code page, so other characters are written as a tilde and four hexadecimal digits.
Public Function XlfitWide(ByVal escaped As String) As String
    Dim pieces As Variant, wide As String, i As Long
    pieces = Split(escaped, "~")
    wide = pieces(0)
    For i = 1 To UBound(pieces)
        wide = wide & ChrW(CLng("&H" & Left$(pieces(i), 4))) & Mid$(pieces(i), 5)
    Next
    XlfitWide = wide
End Function

Public Sub XlfitDescribe(ByVal functionName As String, ByVal summary As String, ByVal arguments As Variant)
    Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!" & functionName, Description:=summary, _
        Category:="xlfit", ArgumentDescriptions:=arguments
End Sub
